"""The arguments of `explore history`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="each is a run, the oldest first; one folder stands for its entries"
    )
    parser.add_argument("--matrix", action="store_true", help="the runs are configurations, in no order")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a test")
    form.add_argument("--csv", action="store_true", help="print CSV")
    form.add_argument("--md", action="store_true", help="print Markdown")
    parser.add_argument("--all", action="store_true", help="print the tests that have no verdict too")
    parser.add_argument(
        "--check",
        action="store_true",
        help="exit 1 on a broken test (with --matrix, any that fails), 2 when the last run is incomplete",
    )
    parser.add_argument("--theme", help="dark, light, 16-colour, colour-blind or one of your own")
    parser.add_argument("--source-root", action="append", default=[], metavar="FOLDER", help="where the sources are")
