"""Prints, exports and checks files of arrays."""

import argparse
import sys
from pathlib import Path

from explorer.cli.output import drawing_on_stdout, json_lines, line, showing_progress, warn, write_utf8
from explorer.cli.terminal import take_terminal
from explorer.errors import ExploreError
from explorer.export.files import save
from explorer.export.render import format_of
from explorer.export.tensors import render_tensors, tensor_record, text_lines
from explorer.text import one_line
from explorer.workspace.tensors import Tensors


def run(args: argparse.Namespace) -> int:
    if len(args.paths) > 1:
        raise ExploreError("name one file or folder of arrays, or compare two with `explore diff OLD NEW`")
    tensors = Tensors(args.paths[0], args.baseline, rtol=args.rtol, atol=args.atol, raw_type=args.dtype)
    if args.command or args.check or take_terminal() is None:
        return _print(args, tensors)
    from explorer.ui.launch import run_tensor_app

    with drawing_on_stdout():
        return run_tensor_app(tensors, args.theme)


def _print(args: argparse.Namespace, tensors: Tensors) -> int:
    if getattr(args, "match", None) is not None:
        tensors.keep_matching(args.match)
    for reason in tensors.skipped:
        warn(f"skipped: {reason}")
    lines = []
    with showing_progress(tensors):
        if args.command == "export":
            _export(args, tensors)
        elif args.json:
            results = (result for result in tensors.results() if args.command != "failures" or result.outcome.is_bad)
            json_lines(tensor_record(tensors, result) for result in results)
        elif args.md:
            write_utf8(render_tensors(tensors, "md"))
        else:
            lines = list(text_lines(tensors))
    for text in lines:
        line(text)
    if args.check and tensors.first_bad is None and tensors.skipped:
        raise ExploreError("not every array was compared; see the warnings")
    return int(args.check and tensors.first_bad is not None)


def _export(args: argparse.Namespace, tensors: Tensors) -> None:
    if args.match is None and not args.all:
        raise ExploreError("tensors have no ids, groups or problems; export them with --all or --match NAME")
    name = args.output or ""
    chunks = render_tensors(tensors, args.format or format_of(name) or ("sqlite" if name.endswith(".sqlite") else "md"))
    if args.output in (None, "-"):
        write_utf8(chunks)
    else:
        print(f"Wrote {one_line(str(save(tensors, chunks, Path(args.output), overwrite=True)))}", file=sys.stderr)
