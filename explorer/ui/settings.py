"""What the app remembers between runs."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer.errors import ExploreError
from explorer.folders import config_folder

VERSION = 1
MAX_SETTINGS_BYTES = 1 << 20


def _path() -> Path:
    return config_folder() / "settings.json"


def read_settings() -> dict[str, Any]:
    path = _path()
    try:
        with path.open("rb") as file:
            settings = json.loads(file.read(MAX_SETTINGS_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise ExploreError(f"The settings in {path} were not read: {error}") from None
    if not isinstance(settings, dict):
        raise ExploreError(f"The settings in {path} were not read: they are not a JSON object")
    return settings


def remember(name: str, value: str) -> None:
    """Change one setting. Others stay, a later release's too, and a file that cannot be read is left alone."""
    settings = {"version": VERSION} | read_settings() | {name: value}
    path = Path(os.path.realpath(_path()))
    draft = path.with_name(f".settings-{os.getpid()}.json")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ExploreError(f"The settings in {path} were not saved: {error.strerror}") from None
