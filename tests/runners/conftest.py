import pytest

from tests.reading import flatten, loaded


@pytest.fixture(params=[bytes, flatten], ids=["lines", "flat"])
def read(request, tmp_path):
    """Read a text as written, and again with its line breaks gone."""

    def read(text):
        (tmp_path / "test.txt").write_bytes(request.param(text.encode()))
        return loaded(tmp_path / "test.txt")

    return read
