import json

import pytest

from explorer.cli.main import run
from explorer.index.describe import recent_reports


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's cache and settings."""
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(autouse=True)
def nothing_recalled():
    """Have each test read its own reports."""
    recent_reports.clear()


@pytest.fixture
def explore(capsys):
    def explore(*words, status=0):
        assert run([str(word) for word in words]) == status
        return capsys.readouterr()

    return explore


@pytest.fixture
def rows(explore):
    return lambda *words: [json.loads(line) for line in explore(*words, "--json").out.splitlines()]
