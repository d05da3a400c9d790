import json

import pytest

from explorer.cli.main import run


@pytest.fixture
def explore(capsys):
    def explore(*words, status=0):
        assert run([str(word) for word in words]) == status
        return capsys.readouterr()

    return explore


@pytest.fixture
def rows(explore):
    return lambda *words: [json.loads(line) for line in explore(*words, "--json").out.splitlines()]
