"""The errors that CMake, Meson, configure, Make and Ninja find themselves, before any compiler runs."""

from explorer.evidence.builds.form import ANY_TEXT, FILE, LINE, NOTHING, SAID, TOOL, Form
from explorer.patterns import lazy

CMAKE = Form(
    ("CMake Error",),
    lazy(rf"CMake Error(?: \(dev\))?(?: at (?P<file>.{{1,500}}?):{LINE}(?: \(\w+\))?| in .{{1,500}})?:(?: {SAID})?$"),
    body=lazy(r"\s+\S|Call Stack \(most recent|Parse error"),
    rest=ANY_TEXT,
    blanks=2,
)
MESON = Form((": ERROR: ",), lazy(rf"{FILE}:{LINE}:\d+: ERROR: {SAID}"))
CONFIGURE = Form(
    (": error",),
    lazy(rf"configure: error:(?! in [`'].*:$| \S+ failed for )(?: +{SAID})?$"),
    body=lazy(r"\s+\S|\*\*\* |See [`']config\.log"),
    lead=lazy(r"checking .*\.\.\. no$"),
    rest=ANY_TEXT,
    blanks=1,
)
MAKE = Form(
    (": *** ",),
    lazy(
        rf"(?:{TOOL}(?:g|mingw32-)?make(?:\.exe)?(?:\[\d+\])?|{FILE}:{LINE}): \*\*\* "
        r"(?P<said>No rule to make target .*?|.*?(?=\.  ?Stop\.))(?:\.  ?Stop\.)?$"
    ),
    body=NOTHING,
)
NINJA = Form(
    (": error", ": fatal: "),
    lazy(rf"ninja: (?:error|fatal): (?!.*subcommand failed)(?:{FILE}:{LINE}: )?{SAID}"),
)

FORMS = (CMAKE, MESON, CONFIGURE, MAKE, NINJA)
