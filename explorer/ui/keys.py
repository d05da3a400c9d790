"""Hands keys to the app one at a time.

Textual sends each key to whatever has the focus when it arrives. A slow link delivers keys in bursts, so the letters
after `/` would run as commands before the prompt had opened. Here a key waits until the one before it has taken effect.
"""

import asyncio
from collections import deque
from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from textual import events
from textual.app import App
from textual.message import Message
from textual.message_pump import MessagePump
from textual.worker import Worker

from explorer.ui.textual_internals import draw_soon

HOLD_SECONDS = 1.0
MAX_QUEUE_WAIT = 0.5
"""Seconds to wait for one widget's messages, in case it closes with some unread."""


@dataclass
class HoldKeys(Message):
    """Asks that later keys wait for a worker, because what they mean depends on its answer.

    Post it to the app itself: a message stops bubbling at the widget in whose handler it was made.
    """

    worker: Worker[Any]
    seconds: float = field(default_factory=lambda: HOLD_SECONDS)
    passing: Collection[str] = ()
    """Keys that mean the same whatever it answers."""


class KeyQueue:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._waiting: asyncio.Queue[events.Key | events.Paste | None] = asyncio.Queue()
        self._inserted: deque[events.Key] = deque()
        self._released: events.Event | None = None
        self._holds: list[tuple[HoldKeys, float]] = []
        """Each with the time at which it runs out."""

    def defer(self, event: events.Event) -> bool:
        """Take a typed key, unless it is the one whose turn it is."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded or event is self._released:
            return False
        if isinstance(event, events.Key) and event.key.startswith("alt+"):
            # Nothing uses Alt, and a terminal cannot tell it from Esc and another key that arrived together.
            self._waiting.put_nowait(events.Key("escape", None))
            letter = event.character if event.character and event.character.isalpha() else None
            event = events.Key(letter or event.key.removeprefix("alt+"), event.character)
        self._waiting.put_nowait(event)
        return True

    def insert(self, key: str) -> None:
        """Press a key on behalf of the one at work, ahead of those that were typed since."""
        self._inserted.append(events.Key(key, None))
        self._waiting.put_nowait(None)

    def hold(self, request: HoldKeys) -> None:
        now = asyncio.get_running_loop().time()
        self._holds = [*(held for held in self._holds if held[1] > now), (request, now + request.seconds)]

    async def drained(self) -> None:
        await self._waiting.join()
        await self._wait_out_hold(None)

    async def run(self) -> None:
        while True:
            typed = await self._waiting.get()
            while event := self._inserted[0] if self._inserted else typed:
                await self._wait_out_hold(event.key if isinstance(event, events.Key) else None)
                if self._inserted:
                    await self._deliver(self._inserted.popleft())
                else:
                    await self._deliver(event)
                    typed = None
            self._waiting.task_done()

    async def _deliver(self, event: events.Event) -> None:
        self._released = event
        # All that a key changes goes out in one frame. A backlog of keys must not keep frames from being drawn.
        with self._app.batch_update() if self._waiting.empty() else nullcontext():
            # A message stops bubbling at its sender, and a key that a widget simulated must reach the app.
            self._app.post_message(event.set_sender(self._app))
            await self._settle()
        for screen in self._app.screen_stack:
            screen.check_idle()
        if self._app.screen_stack and self._waiting.empty():
            draw_soon(self._app.screen)

    async def _wait_out_hold(self, key: str | None) -> None:
        while held := next((held for held in self._holds if key not in held[0].passing), None):
            self._holds.remove(held)
            while not held[0].worker.is_finished and asyncio.get_running_loop().time() < held[1]:
                await asyncio.sleep(0.002)
            await self._settle()

    async def _settle(self) -> None:
        """Follow the key up from the focus to the app, then the messages that it caused, until the focus rests."""
        await self._flush(self._app)
        rounds, before = 2, self._chain()
        while rounds:
            for node in before:
                await self._flush(node)
            after = self._chain()
            rounds, before = rounds - 1 if after == before else 1, after

    def _chain(self) -> list[MessagePump]:
        if not self._app.screen_stack:
            return []
        screen = self._app.screen
        return list((screen.focused or screen).ancestors_with_self)

    @staticmethod
    async def _flush(node: MessagePump) -> None:
        reached = asyncio.Event()
        if node.post_message(events.Callback(reached.set)):
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(reached.wait(), MAX_QUEUE_WAIT)
