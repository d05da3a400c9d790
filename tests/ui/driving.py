"""Drives the whole app as a user would, waiting on conditions instead of on the clock."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key, key_to_character

from explorer.ui.app import ExploreApp
from explorer.ui.loader import Loader
from explorer.workspace.workspace import Workspace

PATIENCE_SECONDS = 60


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.main = pilot, pilot.app, pilot.app.main
        self.navigator, self.details, self.workspace = self.main.navigator, self.main.details, self.main.workspace

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
        while not condition():
            assert self.app._exception is None, repr(self.app._exception)
            assert asyncio.get_running_loop().time() < deadline, f"never happened:\n{self.text}"
            await asyncio.sleep(0.01)

    async def sees(self, *words):
        await self.until(lambda: all(word in self.text for word in words))

    async def press(self, *keys):
        """Send the keys in one burst, as a slow link delivers them."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(name)))
        arrived = asyncio.Event()
        self.app.post_message(events.Callback(arrived.set))
        await self.until(arrived.is_set)
        await asyncio.wait_for(self.app.keys.drained(), PATIENCE_SECONDS)

    async def settled(self):
        details = self.details
        await self.until(
            lambda: details.wanted.node is self.navigator.node and details.reading and details.reading.is_finished
        )

    async def find(self, query):
        await self.press("/", *query, "enter")
        await self.until(lambda: self.app.screen is self.main)
        await self.settled()


@asynccontextmanager
async def exploring(*paths, size=(120, 35), workspace=None, wait=True, **options):
    with workspace or Workspace([str(path) for path in paths], jobs=1) as opened:
        loader = Loader(opened)
        loader.start()
        async with ExploreApp(loader, **options).run_test(size=size) as pilot:
            user = User(pilot)
            if wait:
                await user.until(lambda: user.main.arrivals.opened)
                await user.settled()
                await pilot.pause()  # The headline moves the rows down, which a click has to wait for.
            yield user
    loader.join()
