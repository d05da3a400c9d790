"""The exit status of `--check`."""

import argparse

from explorer.errors import ExploreError
from explorer.workspace.workspace import Workspace

_FAILED = {"failed", "timeout", "build_failed"}


def exit_status(args: argparse.Namespace, workspace: Workspace) -> int:
    if not args.check:
        return 0
    overview = workspace.overview()
    if workspace.has_lasting_failure():
        return 1
    if not workspace.baseline and (overview.unlisted.get("failed") or _has_unexcused_target(workspace)):
        return 1
    found = overview.tests or overview.all_targets or overview.unlisted or overview.failures
    if overview.incomplete or not found:
        raise ExploreError("a failure may be missing; see the warnings" if found else "no test results were found")
    return 0


def _has_unexcused_target(workspace: Workspace) -> bool:
    named = (target for target in workspace.targets(failing_only=True) if target.name not in workspace.known.targets)
    return bool(_FAILED & workspace.overview().unnamed_targets.keys()) or any(each.status in _FAILED for each in named)
