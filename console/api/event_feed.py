"""The events that streams send. However many follow the present, the station is asked for them only once."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from itertools import takewhile

from console.api.caller import Caller
from console.protocol.callers import MOST_LISTED, ReadRecord, RecordedEvent, RecordPage

POLL_S = 0.1
KEPT_EVENTS = 5000
IDLE_S = 5.0


class EventFeed:
    """Keeps the newest events. A stream that is further behind reads the journal, so a slow one costs no memory."""

    def __init__(self) -> None:
        self._events: deque[RecordedEvent] = deque()
        self._after = self._through = 0
        """`_events` has every event between these two ids."""
        self._due_s, self._fetching = -IDLE_S, asyncio.Lock()

    async def follow(self, caller: Caller, page: RecordPage) -> AsyncIterator[RecordedEvent]:
        """Yield the events of a page and all that come after it, each once and in order. Raises `Refused`."""
        while True:
            for event in page.events:
                yield event
            if len(page.events) < MOST_LISTED:
                await asyncio.sleep(POLL_S)
            page = await self._page_after(caller, page.next)

    async def _page_after(self, caller: Caller, after: int) -> RecordPage:
        async with self._fetching:
            if time.monotonic() >= self._due_s:
                await self._fetch(caller)
        if after < self._after:
            return await caller.ask(ReadRecord(after), RecordPage)
        newer = tuple(takewhile(lambda event: event.id > after, reversed(self._events)))
        return RecordPage(newer[::-1], max(after, self._through))

    async def _fetch(self, caller: Caller) -> None:
        was_idle = time.monotonic() >= self._due_s + IDLE_S
        page = await caller.newest_events(None if was_idle else self._through)
        if was_idle:
            self._events, self._after = deque(), page.next
        self._events += page.events
        while len(self._events) > KEPT_EVENTS:
            self._after = self._events.popleft().id
        self._through, self._due_s = page.next, time.monotonic() + POLL_S * (len(page.events) < MOST_LISTED)
