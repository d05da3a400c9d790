"""The flags for files of arrays, and whether a call is about such files."""

import argparse
import math

from explorer.tensors.paths import are_tensors

RAW_TYPES = ("bfloat16", *(f"float8_{layout}" for layout in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e4m3", "e3m4")))
COMMANDS = (None, "summary", "failures", "export", "diff")


def _tolerance(text: str) -> float:
    try:
        if 0 <= (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a tolerance, such as 1e-3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for .npy, .npz and .safetensors files, or folders of them")
    group.add_argument(
        "--rtol", type=_tolerance, help="the relative tolerance; by default torch.testing's for the type"
    )
    group.add_argument("--atol", type=_tolerance, help="the absolute tolerance; likewise")
    group.add_argument(
        "--dtype", choices=RAW_TYPES, metavar="TYPE", help="what numpy saved as bare bytes: float8_e4m3fn"
    )
    group.add_argument("--tensors", action="store_true", help="read the arrays in a folder that holds other files too")


def is_asked_for(args: argparse.Namespace) -> bool:
    if args.command not in COMMANDS or not args.paths:
        return False
    flagged = args.tensors or (args.rtol, args.atol, args.dtype) != (None, None, None)
    return flagged or are_tensors([*args.paths, *filter(None, [args.baseline])])
