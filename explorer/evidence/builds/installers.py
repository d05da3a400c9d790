"""The errors of package managers. When one builds a package, the cause is the compiler's error that it quotes."""

from explorer.evidence.builds.form import Form
from explorer.patterns import lazy

_NO_VERSION = "Could not find a version that satisfies"
_NPM = r"npm (?:ERR!|error)"

PIP = Form(
    (
        _NO_VERSION,
        "No matching distribution",
        "ERROR: Cannot install",
        "ERROR: Could not ",
        "ERROR: Invalid requirement",
        "requires a different Python",
        "is not a supported wheel",
        "DO NOT MATCH THE HASHES",
    ),
    lazy(
        rf"(?:ERROR: )?(?P<said>(?:{_NO_VERSION}|No matching distribution found|Cannot install .* conflicting depend"
        r"|Could not (?:install packages due|open requirements)|Invalid requirement: |THESE PACKAGES DO NOT MATCH"
        r"|Package \S+ requires a different Python|\S+ is not a supported wheel).*)"
    ),
    body=lazy(r"\s+\S|The conflict is caused by|(?:ERROR: )?No matching distribution"),
    lead=lazy(r"\s*WARNING: Retrying \(Retry\(total=0|ERROR: Ignored the following"),
    blanks=1,
    echoes=lazy(rf"\s*(?:ERROR: )?{_NO_VERSION}"),
)
UV = Form(("No solution found when",), lazy(r"\S (?P<said>No solution found when resolving.*)"))
CONDA = Form(
    ("PackagesNotFoundError", "ResolvePackageNotFound", "UnsatisfiableError", "CondaHTTPError", "Could not solve for"),
    lazy(
        r"(?:error +libmamba )?(?P<said>(?:PackagesNotFoundError|ResolvePackageNotFound|(?:LibMamba)?UnsatisfiableError"
        r"|CondaHTTPError):.*|Could not solve for environment specs)"
    ),
    body=lazy(r"\s+\S|[├└│]|The following packages? (?:are|could)|Package \S+ conflicts|to be incompatible with"),
    blanks=1,
    echoes=lazy(r"\s+- "),
)
APT = Form(
    ("E: Unable to ", "E: Package ", "E: Version ", "E: Failed to fetch", "E: Could not "),
    lazy(
        r"E: (?P<said>(?:Unable to (?:locate package|correct problems)|Package \S+ has no installation candidate"
        r"|Version \S+ for |Failed to fetch |Could not (?:get|open) lock).*)"
    ),
    lead=lazy(r"The following packages have unmet dependencies|\s+(?:\S+ : )?(?:Depends|Conflicts|Breaks): "),
    body=lazy(r"E: Couldn't find any package"),
)
NPM = Form(
    ("npm ERR! code E", "npm error code E"),
    lazy(rf"{_NPM} code E(?!LIFECYCLE)[A-Z0-9_]+$"),
    body=lazy(rf"{_NPM}(?! A complete log)"),
    rest=lazy(rf"{_NPM} (?!errno|syscall|path )(?P<said>\S+ \S.*)"),
)
CARGO = Form(
    ("error: no matching", "error: failed to "),
    lazy(
        r"error: (?P<said>(?:no matching package|failed to (?:select a version|(?:parse|load) manifest|download"
        r"|get `\S+` as a dependency)).*)"
    ),
    body=lazy(r"\s+\S|Caused by:|(?:searched package|location searched|required by|candidate versions|versions that)"),
    blanks=1,
)

FORMS = (PIP, UV, CONDA, APT, NPM, CARGO)
