import pytest

from explorer.ui import keys, sides
from explorer.ui.screens import main, picker
from tests.ui.driving import PATIENCE_SECONDS


@pytest.fixture(autouse=True)
def patient_keys(monkeypatch):
    """The app holds keys back for a slow answer only briefly. On a busy machine that would change what a burst does."""
    for module in (keys, main, sides, picker):
        monkeypatch.setattr(module, "HOLD_SECONDS", PATIENCE_SECONDS / 6)
