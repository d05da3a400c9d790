"""The log's text is shown while reading has found nothing."""

import threading

import pytest

from explorer.index.scanning import Scanning
from tests.ui.driving import exploring


@pytest.mark.parametrize(("keys", "view", "pane"), [((), "Problems", "Summary"), (("j",), "Files", "Log")])
async def test_a_find_replaces_the_text_unless_the_user_is_reading(tmp_path, monkeypatch, keys, view, pane):
    log, gate, read = tmp_path / "slow.log", threading.Event(), Scanning.pieces
    log.write_text(
        "opening words\n[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n[  FAILED  ] A.b (1 ms)\n"
    )

    def held_back(scanning):
        for piece in read(scanning):
            yield piece._replace(outcome=piece.outcome._replace(batches=[]), is_last=False)
            gate.wait()
            yield piece

    monkeypatch.setattr(Scanning, "pieces", held_back)
    async with exploring(log, wait=False) as user:
        await user.sees("opening words")
        await user.press(*keys)
        gate.set()
        await user.until(lambda: user.main.arrivals.opened)
        await user.settled()
        assert (user.navigator.view, user.details.pane.TITLE) == (view, pane)
