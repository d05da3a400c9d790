"""The errors of compilers and assemblers, and of the type checkers that print as they do."""

from explorer.evidence.builds.form import ANY_TEXT, FILE, LINE, SAID, TOOL, Form
from explorer.patterns import lazy

_PLACE = r"\S.{0,500}?(?::\d+){1,2}: "
_FILECHECK = r"[\w-]{1,80}: (?:\w{1,20} string|is not on|is on the)"
_CONSEQUENCE = (
    r"(?:linker|\w+ frontend|\w+ command) (?:command )?failed|ld returned|unable to execute command: (?!Kill)"
)

GCC = Form(  # also Clang, Swift, javac, mypy, GNU as, and LLVM's and MLIR's tools
    (": error", ": fatal error", ": Error: ", "internal compiler error: ", ": Fatal error: "),
    lazy(
        rf"{FILE}:{LINE}(?::\d+){{0,3}}: (?:(?:[Ff]atal |internal compiler )?error|Error)(?: \w{{1,12}}\d)?:"
        rf"(?: (?!{_FILECHECK}|\[[^\]]*\]$){SAID}|(?: \[[^\]]*\])?$)"
    ),
    rest=ANY_TEXT,
    body=lazy(rf"\s+\S|\d+ \||{_PLACE}(?:note: |  )|\S+: note: "),
    lead=lazy(
        r"In file included from |\s+(?:inlined )?from \S+.*[:,]$|\S.{0,500}?: (?:In |At (?:global|top) |Assembler mes)"
        rf"|{_PLACE} *(?:recursively )?required |{_PLACE}  +in |In (?:member )?function "
    ),
)
DRIVER = Form(
    (": error", ": fatal error", "internal compiler error: "),
    lazy(
        rf"{TOOL}(?:[\w.]{{1,20}}-){{0,4}}(?:g?cc|[cg]\+\+|clang(?:\+\+|-cl)?|cc1\w*|lto1|f951"
        rf"|gfortran|hipcc|ic[px]{{1,2}}|<command[- ]line>)(?:-[\d.]+)?(?:\.exe)?: "
        rf"(?:fatal |internal compiler )?error: (?!{_CONSEQUENCE}){SAID}"
    ),
)
MSVC = Form(  # also nvcc, tsc, C# and MSBuild
    (": error", ": fatal error", ": catastrophic error"),
    lazy(
        rf"{FILE}\({LINE}(?:,\d+){{0,3}}\) ?: (?:fatal |catastrophic )?error"
        rf"(?: [A-Z]{{1,7}}\d{{1,5}}| #\d+(?:-D)?)? ?: {SAID}"
    ),
    body=lazy(r"\s+(?!\S+ -> |\S+\.c\w*$)\S|\S.{0,500}?\(\d+(?:,\d+)?\) ?: (?:note|message)(?: #\S+)? ?: "),
)
PTXAS = Form(
    ("error   : ", "fatal   : "),
    lazy(
        r"(?:ptxas|nvcc|nvlink|fatbinary)(?: [^;]{1,500}, line \d+;)? +(?:error|fatal) +: "
        rf"(?!Ptx assembly aborted){SAID}"
    ),
)
PRETTY_TSC = Form((" - error TS",), lazy(rf"{FILE}:{LINE}:\d+ - error TS\d+: {SAID}"), lazy(r"\s+\S|\d+ "), blanks=1)
_ARROW = lazy(rf"\s*--> {FILE}:{LINE}:\d+")
_RUST_BODY = lazy(r"\s+\S|\d+ +[|+~-]|(?:help|note): |--> |\.\.\.")
RUSTC = Form(("error[E", "error: "), lazy(rf"error(?:\[E\d+\])?: {SAID}"), _RUST_BODY, rest=_ARROW, needs_rest=True)
RUSTC_UNPLACED = Form(("error[E",), lazy(rf"error\[E\d+\]: {SAID}"), _RUST_BODY)
JAVAC_IN_MAVEN = Form((".java:[",), lazy(rf"\[ERROR\] {FILE}:\[{LINE},\d+\] (?:error: )?{SAID}"))
GFORTRAN = Form(
    (" at (1)",),
    lazy(r"(?:Fatal )?Error: (?P<said>.* at \(1\).*)"),
    lead=lazy(rf"{FILE}:{LINE}:\d+:$"),
    blanks=1,
)

_GO_REMARK = (
    r"too many errors|warning|can(?:not)? inline|inlining call|leaking param|moved to heap|Found Is|devirtualizing"
    r"|.* (?:escapes to heap|does not escape)|\w+ capturing by"
)
"""Most of these are what -gcflags=-m and -d print in a build that passes."""
GO = Form(
    (".go:",),
    lazy(rf"(?:vet: )?(?P<file>[^\s:]{{1,500}}\.go):{LINE}:\d+: (?!{_GO_REMARK}){SAID}"),
    lead=lazy(r"# \S+(?: \[\S+\])?$"),
    needs_lead=True,
)

# These have no word of their own for an error.
BARE_GO = GO._replace(markers=(), needs_lead=False)
_NOT_AN_ERROR = r"(?i:\W{0,2}(?:warning|note|info|remark|hint|help|required|recursively|in )\b)"
LINTER = Form(
    (),
    lazy(rf"(?:\[error\] |e: (?:file://)?)?{FILE}(?<=\w):{LINE}:\d+:? (?!{_NOT_AN_ERROR})(?P<said>\S.* .*)"),
    body=lazy(r"\s+\S|\d+ \|"),
)
RUFF = Form((), lazy(r"(?P<said>(?:[A-Z]{1,5}\d{3,4}|invalid-syntax:) \S.*)"), _RUST_BODY, rest=_ARROW, needs_rest=True)

_CERTAIN = (GCC, DRIVER, MSVC, PTXAS, PRETTY_TSC, RUSTC, RUSTC_UNPLACED, JAVAC_IN_MAVEN, GFORTRAN, GO)
FORMS = (*_CERTAIN, BARE_GO, LINTER, RUFF)
