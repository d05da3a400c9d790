"""Exits 1 if modules of a package import each other in a circle. Late and type-only imports count."""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

TOLERATED = {
    ("explorer.source.reader", "explorer.source.frames"),
    ("explorer.source.unpack", "explorer.source.local_entries"),
}
"""Imports that close a known circle. One that is gone does no harm here."""


def find_circle(package: str) -> list[str]:
    """Return one circle, if any. import-linter's acyclic_siblings would miss one through an `__init__`."""
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {
        module: {other for other in graph.find_modules_directly_imported_by(module) if (module, other) not in TOLERATED}
        for module in graph.modules
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


if __name__ == "__main__":
    if found := find_circle("explorer"):
        sys.exit("These modules import each other in a circle:\n  " + "\n  -> ".join(found))
