"""Sets aside what Bazel's tests wrote, which may look like results but is none of the build's."""

from explorer.patterns import lazy

WRITTEN_BY_A_TEST = "written by a test; name it to read it"

# Downloads from a build service turn `test.outputs/outputs.zip` into `test.outputs__outputs.zip`.
_OUTPUTS = lazy(r"/(test|attempt_\d{1,9})\.outputs(?:_manifest)?(?=/|__|\.zip|\Z)|/outputs\.zip(?=/|\Z)")
_RESULT = lazy(r"(?s)(.*/(?:test|attempt_\d{1,9}))\.(?:log|xml)(?:\.\w{2,3})?")


def written_by_tests(paths: list[str]) -> set[str]:
    """Return the paths among the outputs of an attempt whose own log or report is listed too."""
    suspects = [path for path in paths if "outputs" in path]
    if not suspects:
        return set()
    attempts = {result[1] for result in map(_RESULT().fullmatch, paths) if result}
    return {
        path
        for path in suspects
        if any(f"{path[: found.start()]}/{found[1] or 'test'}" in attempts for found in _OUTPUTS().finditer(path))
    }
