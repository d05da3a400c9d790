"""Write the test logs in sample_logs/. Run it from the project's root: python -m scripts.make_samples

The project and its bugs are invented. numpy.testing prints its own part of each TensorFlow message, so another
version of numpy may word that part differently; the rest comes from our printers in scripts/samples/.
"""

import shutil
from pathlib import Path

from explorer.model.marks import RUNS_MARK
from scripts.samples.bazel import Known
from scripts.samples.project import nightly, pytest_job
from scripts.samples.runners import flattened
from scripts.samples.week import NIGHTS, week

SEED = 7
FOLDER = Path(__file__).resolve().parent.parent / "sample_logs"


def samples() -> dict[str, tuple[str, Known]]:
    """Return each file's text, and what it is known to hold."""
    build, known = nightly(SEED)
    return {"nightly-bazel.log": (flattened(build), known), "ci-pytest.log": pytest_job(SEED)}


def main() -> None:
    for name, (text, known) in samples().items():
        (FOLDER / name).write_bytes(text.encode())
        print(f"{name}: {len(text):,} bytes, {known.tests.total()} tests, {known.failures} failures")
    (nights := FOLDER / "nights").mkdir(exist_ok=True)
    (nights / RUNS_MARK).write_text("Each entry here is one run: explore history sample_logs/nights\n")
    for name, text in week(SEED).items():
        (nights / name).write_bytes(text.encode())
    shutil.copyfile(nights / f"{NIGHTS[-1]}.log", FOLDER / "last-night.log")


if __name__ == "__main__":
    main()
