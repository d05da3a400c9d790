"""The times of tests, where a runner lists them only after the last one has run."""


def _split(name: str) -> tuple[str, list[str]]:
    """Return a name from its file's own name on, and the folders before that, innermost first."""
    path, colons, rest = name.partition("::")
    *folders, file = path.replace("\\", "/").split("/")
    return " ".join((file + colons + rest).split()), [folder for folder in reversed(folders) if folder != ".."]


class Durations(dict[str, list[tuple[list[str], float]]]):
    """Seconds by test. The list may spell a test's path from another folder than its verdict did."""

    def add(self, name: str, seconds: float) -> None:
        """The first time that a name is given holds. In a list of the slowest, later ones are its subtests'."""
        key, folders = _split(name)
        known = self.setdefault(key, [])
        if all(other != folders for other, _ in known):
            known.append((folders, seconds))

    def take(self, name: str) -> float | None:
        """Remove a test's time and return it. Its path may have more or fewer outer folders, if only one fits."""
        key, folders = _split(name)
        known = self.get(key, [])
        fitting = [each for each in known if each[0] == folders] or [
            each for each in known if all(a == b for a, b in zip(each[0], folders, strict=False))
        ]
        if len(fitting) != 1:
            return None
        known.remove(fitting[0])
        if not known:
            del self[key]
        return fitting[0][1]
