"""Takes the README's screenshot: the real app on sample_logs/. Run `python docs/screenshot.py`."""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SIZE = (140, 34)
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def self_contained(svg: str) -> str:
    """Drop the web fonts and the credit link, so that showing the picture fetches nothing."""
    svg = re.sub(r"@font-face\s*\{[^}]*\}|<!--.*?-->", "", svg)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return re.sub(r"font-family: [^;]+;", f"font-family: {FONTS};", svg)


async def take() -> str:
    from tests.ui.driving import exploring

    async with exploring("sample_logs/", size=SIZE, theme="dark") as user:
        await user.press("j", "l", "j", "2")
        await user.sees("Arrays")
        await user.until(lambda: all(worker.is_finished for worker in user.app.workers))
        await user.pilot.pause()
        return user.app.export_screenshot(title="explore sample_logs/", simplify=True)


if __name__ == "__main__":
    os.chdir(ROOT)
    sys.path.insert(0, str(ROOT))
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(EXPLORE_CACHE_DIR=folder, XDG_CONFIG_HOME=folder, LC_ALL="C.UTF-8")
        (ROOT / "docs" / "screenshot.svg").write_text(self_contained(asyncio.run(take())), encoding="utf-8")
