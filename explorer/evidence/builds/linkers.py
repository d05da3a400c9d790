"""The errors of GNU ld, gold, LLD, mold, Apple's ld and Microsoft's link."""

from explorer.evidence.builds.form import NOTHING, SAID, TOOL, Form
from explorer.patterns import lazy

_LD = rf"{TOOL}(?:[\w.]{{1,20}}-){{0,4}}(?:ld(?:64)?(?:\.\w{{2,5}})?|lld(?:-link)?|mold)(?:-\d+)?(?:\.exe)?: "

GNU_SYMBOL = Form(
    ("undefined reference to ", "multiple definition of "),
    lazy(
        rf"(?:{_LD})?(?:(?P<file>[^\s:\"]{{1,500}}):(?P<line>\d{{1,9}})(?::\S+)?"
        rf"|[^\s\"]{{1,1000}}(?: [^\"]{{1,500}}?(?=: error))?): (?:error: )?"
        r"(?P<said>(?:undefined reference to|multiple definition of) .*)"
    ),
    body=lazy(r".{1,1000}: (?:more undefined references to|first defined here)|.{1,1000}: error adding symbols"),
    lead=lazy(r".{1,1000}: [Ii]n function [`'‘].*:$"),
)
GNU_OTHER = Form(
    (
        "ld: cannot ",
        "ld: library ",
        "ld: framework ",
        "ld: un",
        ": relocation ",
        "final link",
        "not recognized",
        " overflowed",
    ),
    lazy(
        rf"(?:{_LD}|\S{{1,1000}}: (?=relocation truncated))(?!warning)(?P<said>(?:\S{{1,1000}}: )?"
        r"(?:cannot (?:find|open) (?!entry symbol)|(?:library|framework) .{0,200}not found|relocation (?:R_|truncated)"
        r"|final link failed: (?!bad value|nonrep)|unrecognized option|unknown option|file (?:format )?not recognized"
        r"|region \S+ overflowed).*)"
    ),
    body=NOTHING,
)
LLD = Form(
    (": error", ": fatal error", ": fatal: "),
    lazy(rf"{_LD}(?:error|fatal(?: error)?): (?!too many errors){SAID}"),
    body=lazy(r">>> "),
    rest=lazy(r">>> (?:referenced by|defined at) (?:\S+ \()?(?P<file>[^\s:()]{1,500}):(?P<line>\d{1,9})"),
)
APPLE = Form(
    ("Undefined symbols", "duplicate symbol "),
    lazy(r"(?:ld: )?Undefined symbols(?: for architecture \w+)?:$|duplicate symbol \S+ in:$"),
    rest=lazy(r'\s+"(?P<said>.+)", referenced from:'),
)
MICROSOFT = Form(
    (": error", ": fatal error"),
    lazy(rf"[^\"|]{{1,500}}? : (?:fatal )?error (?!LNK1120|LNK1169)[A-Z]{{1,6}}\d{{4}}: +{SAID}"),
    body=NOTHING,
)

FORMS = (GNU_SYMBOL, GNU_OTHER, LLD, APPLE, MICROSOFT)
