"""The arguments of the commands. Each function adds some to a parser, and `commands.py` says which command takes it."""

import math
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError

from explorer import __version__
from explorer.model.marks import KNOWN_FILE

STATUSES = ("passed", "failed", "error", "skipped", "xfailed", "xpassed", "crashed", "timeout", "running")
FORMATS = ("md", "json", "text", "csv", "html", "junit", "sqlite")
RAW_TYPES = ("bfloat16", *(f"float8_{layout}" for layout in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e4m3", "e3m4")))
_PATH = "a file, a folder, an archive, - for standard input, or [user@]host:path"


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 1 << 31:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _statuses(text: str) -> list[str]:
    for word in (words := text.lower().split(",")):
        if word not in STATUSES:
            raise ArgumentTypeError(f"{word!r} is not one of {', '.join(STATUSES)}")
    return words


def _tolerance(text: str) -> float:
    try:
        if 0 <= (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a tolerance, such as 1e-3")


def _one_form(parser: ArgumentParser, **forms: str) -> None:
    """Add flags that choose how the result is printed, and so exclude each other."""
    group = parser.add_mutually_exclusive_group()
    for name, what in forms.items():
        group.add_argument(f"--{name}", action="store_true", help=f"print {what}")


# What several commands take


def paths(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help=f"{_PATH}; by default piped input, ./bazel-testlogs or ./logs"
    )


def json(parser: ArgumentParser) -> None:
    _one_form(parser, json="one JSON object a line")


def baseline(parser: ArgumentParser) -> None:
    parser.add_argument("--baseline", metavar="OLD", help="mark what is new since these logs")


def check(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="exit 1 on a failure (with a baseline, a new one), 2 on an incomplete log"
    )


def known(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--known",
        metavar="FILE",
        help=f"failures that --check excuses: TOML or a result list; by default ./{KNOWN_FILE}",
    )


def runner(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--runner", action="append", default=[], metavar="FILE", help="also read the runner that a TOML file declares"
    )


def jobs(parser: ArgumentParser) -> None:
    parser.add_argument("--jobs", "-j", type=_positive, metavar="N", help="at most this many workers")


def screen(parser: ArgumentParser) -> None:
    parser.add_argument("--theme", help="dark, light, 16-colour, colour-blind or one of your own")
    parser.add_argument("--source-root", action="append", default=[], metavar="FOLDER", help="where the sources are")


def arrays(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("for .npy, .npz and .safetensors files, or folders of them")
    group.add_argument(
        "--rtol", type=_tolerance, help="the relative tolerance; by default torch.testing's for the type"
    )
    group.add_argument("--atol", type=_tolerance, help="the absolute tolerance; likewise")
    group.add_argument(
        "--dtype", choices=RAW_TYPES, metavar="TYPE", help="what numpy saved as bare bytes: float8_e4m3fn"
    )
    group.add_argument("--tensors", action="store_true", help="read the arrays in a folder that holds other files too")


# What one command takes


def app(parser: ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"explore {__version__}")
    parser.add_argument("--follow", "-f", action="store_true", help="keep reading as the logs grow")
    parser.add_argument("--id", help="open this failure; a unique prefix is enough")
    screen(parser)


def summary(parser: ArgumentParser) -> None:
    _one_form(parser, json="one JSON object", md="Markdown of under 8 kB, for a pull request")


def failures(parser: ArgumentParser) -> None:
    parser.add_argument("--match", metavar="QUERY", help="only those that hold all these words, in any letter case")


def status(parser: ArgumentParser) -> None:
    parser.add_argument("--status", type=_statuses, action="extend", help="only these, such as failed,error")


def export(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--id", action="append", help="this failure; a unique prefix is enough; may be repeated")
    which.add_argument("--match", metavar="QUERY", help="failures that hold all these words, in any letter case")
    which.add_argument("--problem", metavar="ID", help="this problem, with its rule and one example")
    which.add_argument("--group", metavar="ID", help="the failures of this group")
    which.add_argument("--all", action="store_true", help="every failure")
    parser.add_argument("--format", choices=FORMATS, help="by default told from the file's ending, else md")
    parser.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")


def old_and_new(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="OLD", help=_PATH)
    parser.add_argument("paths", nargs=1, metavar="NEW", help="likewise")


def history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="each is a run, the oldest first; one folder stands for its entries"
    )
    parser.add_argument("--matrix", action="store_true", help="the runs are configurations, in no order")
    _one_form(parser, json="one JSON object a test", csv="CSV", md="Markdown")
    parser.add_argument("--all", action="store_true", help="print the tests that have no verdict too")
    parser.add_argument(
        "--check",
        action="store_true",
        help="exit 1 on a broken test (with --matrix, any that fails), 2 when the last run is incomplete",
    )


def search(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="by default, roughly a test's or target's name, or a message")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--text", action="store_true", help="every place where the logs hold this text")
    how.add_argument("--regex", action="store_true", help="every match of this regular expression")
    parser.add_argument("--limit", type=_positive, help="at most this many (names: 50; text and regex: all)")


def sql(parser: ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="a SELECT from tests, failures, mismatches, targets or files")
    _one_form(parser, json="one JSON object a row", csv="CSV")


def table(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs=1, metavar="FILE", help="a result list, profile, record stream or JSON file")
    parser.add_argument("--by", metavar="COLUMN", help="print one row for each value of this column")
    parser.add_argument("--depth", type=int, default=2, metavar="N", help="with --by, the steps of a path to keep (2)")
    parser.add_argument("--sort", metavar="COLUMN", help="sort by this column; quantities go largest first")
    parser.add_argument("--reverse", action="store_true", help="with --sort, go the other way")
    parser.add_argument("--match", metavar="QUERY", default="", help="keep rows with these words, or stride=2, time>50")
    _one_form(parser, json="one JSON object a row", csv="CSV", md="Markdown")


def record(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default="recording", metavar="FOLDER", help="by default ./recording")
    parser.add_argument("--limit", type=_positive, metavar="MB", help="the most that the arrays may take (2000)")
    parser.add_argument("program", nargs=REMAINDER, metavar="-- COMMAND", help="such as: -- pytest tests/")


def cache(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=("list", "clear"))


def shell(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
