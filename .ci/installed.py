"""Opens the installed app on a folder of logs, to show that it was packaged whole and suits its dependencies."""

import asyncio
import sys
import time

import explorer
from explorer.ui.app import ExploreApp
from explorer.ui.loader import Loader
from explorer.workspace.workspace import Workspace

STEPS = [
    ("v2", "next wrong"),
    ("4", "byte "),
    (["escape", "slash", *"paralelsum"], "select"),
    (["enter", "1"], "testParallelSum"),
    ("3", "innermost first"),
    (["T", *"16", "enter", "question_mark"], "Anywhere"),
]
"""Keys that reach each pane, the fuzzy search and a theme of the terminal's own colours, and what they show."""


async def main(folder):
    assert "site-packages" in explorer.__file__, explorer.__file__
    with Workspace([folder]) as workspace:
        loader = Loader(workspace)
        loader.start()
        app = ExploreApp(loader)
        assert {"dark", "light", "16-colour", "colour-blind"} <= app.palettes.keys()
        async with app.run_test(size=(120, 35)) as pilot:

            async def sees(words):
                deadline = time.monotonic() + 30
                while words not in app.export_screenshot().replace("&#160;", " "):
                    assert time.monotonic() < deadline, f"the app never showed {words!r}"
                    await pilot.pause(0.1)

            await sees("Rerun")
            for keys, words in STEPS:
                await pilot.press(*keys)
                await sees(words)


asyncio.run(asyncio.wait_for(main(sys.argv[1]), 120))
