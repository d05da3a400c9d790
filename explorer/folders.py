"""Where a user's own settings are kept."""

import os
from pathlib import Path

from platformdirs import user_config_path


def config_folder() -> Path:
    # platformdirs ignores this variable on some systems.
    base = os.environ.get("XDG_CONFIG_HOME")
    return Path(base, "explore") if base else user_config_path("explore")
