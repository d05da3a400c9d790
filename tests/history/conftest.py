import pytest

from tests.history.nights import Command


@pytest.fixture
def explore(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)
