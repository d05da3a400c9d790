"""Opens the installed app on a folder of logs, to show that its styles and themes were packaged."""

import asyncio
import sys

import explorer
from explorer.ui.app import ExploreApp
from explorer.ui.loader import Loader
from explorer.workspace.workspace import Workspace


async def main(folder):
    assert "site-packages" in explorer.__file__, explorer.__file__
    with Workspace([folder]) as workspace:
        loader = Loader(workspace)
        loader.start()
        app = ExploreApp(loader)
        assert {"dark", "light", "16-colour", "colour-blind"} <= app.palettes.keys()
        async with app.run_test(size=(120, 35)) as pilot:
            while "mismatch" not in app.export_screenshot():
                await pilot.pause(0.1)


asyncio.run(asyncio.wait_for(main(sys.argv[1]), 120))
