"""Makes the standard streams safe to use when they are closed, full, or pipes that nobody reads."""

import io
import os
import sys
from typing import Any, TextIO

from explorer.errors import ExploreError


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise ExploreError(f"cannot write to standard output: {error.strerror}") from None


class _Messages(io.FileIO):
    """A message that cannot be shown must not cost the result."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    # A closed number would go to the next file that is opened. Each placeholder fails as the closed stream would.
    for fd, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_WRONLY)):
        try:
            os.fstat(fd)
        except OSError:
            os.set_inheritable(os.open(os.devnull, mode), True)
    sys.stdout = _as_text(_Output(1, "w", closefd=False), sys.stdout)
    sys.stderr = _as_text(_Messages(2, "w", closefd=False), sys.stderr)


def _as_text(raw: io.FileIO, original: TextIO | None) -> TextIO:
    encoding = original.encoding if original else "utf-8"
    by_line = raw.isatty() or isinstance(raw, _Messages)
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=by_line)
