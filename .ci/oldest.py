"""Prints a pip constraint for the oldest version that pyproject.toml allows of each dependency."""

from pathlib import Path

import tomli
from packaging.requirements import Requirement

project = tomli.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for requirement in map(Requirement, project["dependencies"]):
    floors = [each.version for each in requirement.specifier if each.operator in (">=", "~=", "==")]
    if not floors:
        raise SystemExit(f"{requirement} has no lower bound in pyproject.toml")
    print(f"{requirement.name}=={floors[0]}")
