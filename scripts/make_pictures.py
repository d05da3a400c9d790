"""Take the manual's pictures of the app on sample_logs/. From the project's root: python -m scripts.make_pictures"""

import asyncio
import os
import re
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from tests.history.test_screen import browsing
from tests.ui.driving import User, exploring

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "pictures"
NIGHTS = "sample_logs/nights"
TONIGHT = "sample_logs/last-night.log"
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"


def self_contained(svg: str) -> str:
    """Drop the web fonts and the credit link, so that showing the picture fetches nothing."""
    svg = re.sub(r"@font-face\s*\{[^}]*\}|<!--.*?-->", "", svg)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return re.sub(r"font-family: [^;]+;", f"font-family: {FONTS};", svg)


async def picture(user: User, title: str, *words: str) -> str:
    """Return the screen, once it shows these words and nothing is loading."""
    await user.sees(*words)
    await user.until(lambda: all(worker.is_finished for worker in user.app.workers))
    await user.pilot.pause()
    return self_contained(user.app.export_screenshot(title=title, simplify=True))


async def pictures() -> AsyncIterator[tuple[str, str]]:
    """Press the keys that docs/walkthrough.md names, and yield each picture with its name."""
    async with exploring("sample_logs", size=(150, 26), theme="dark") as user:
        yield "problems", await picture(user, "explore sample_logs", "Problems", "none of the other 9")
    async with exploring(TONIGHT, size=(120, 24), theme="dark") as user:
        yield "rule", await picture(user, f"explore {TONIGHT}", "width % 8", "none of the other 9")
    async with exploring(TONIGHT, size=(120, 38), theme="dark") as user:
        await user.press("2")
        await user.sees("60 of 156 wrong", "Histogram")
        await user.press("z", "i", "i")
        yield "heat-map", await picture(user, f"explore {TONIGHT}", "error over tolerance:")
    async with browsing(NIGHTS, size=(120, 17)) as user:
        yield "history", await picture(user, f"explore history {NIGHTS}", "broken")


async def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    async for name, svg in pictures():
        (FOLDER / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    os.chdir(ROOT)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(EXPLORE_CACHE_DIR=folder, XDG_CONFIG_HOME=folder, LC_ALL="C.UTF-8", TERM="xterm-256color")
        asyncio.run(main())
