"""A caller's connection to the station, and the pacing of what goes over it."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from backends.errors import WatchfloorError
from console.protocol import codec
from console.protocol.callers import CallRefused, RefusalReason
from console.protocol.errors import StationError
from console.protocol.events import Closed, Event
from console.protocol.home import Home
from console.protocol.requests import Request
from console.protocol.sockets import PROTOCOL_VERSION, open_socket

ANSWER_S = 30.0
LONGEST_REST_S = 1.0
A = TypeVar("A")
Item = TypeVar("Item")


class Refused(WatchfloorError):
    """A call was not carried out. Its text says why."""

    def __init__(self, reason: RefusalReason, cause: str) -> None:
        super().__init__(cause)
        self.reason: RefusalReason = reason


class Connection:
    """One connection, which opens when it is needed. The station answers its requests in order."""

    def __init__(self, home: Home, caller: str) -> None:
        self._home, self._caller = home, caller
        self._writer: asyncio.StreamWriter | None = None
        self._answers: deque[asyncio.Future[Event]] = deque()
        self._opening, self._turn = asyncio.Lock(), asyncio.Lock()
        self._reading: asyncio.Task[None] | None = None
        self._rested_s = 0.0

    async def ask(self, request: Request, expected: type[A], within_s: float = ANSWER_S) -> A:
        """Send a request at once, and return its answer. Raises `Refused`."""
        writer = await self._opened()
        self._answers.append(awaited := asyncio.get_running_loop().create_future())
        writer.write(codec.encode(request))
        try:
            answer = await asyncio.wait_for(awaited, within_s)
        except TimeoutError:
            writer.close()  # If that answer never comes, no later one would.
            raise Refused("unavailable", "The station has the request, and has not answered.") from None
        if isinstance(answer, CallRefused):
            raise Refused(answer.reason, answer.cause)
        if isinstance(answer, Closed):
            raise Refused("unavailable", answer.reason)
        assert isinstance(answer, expected)
        return answer

    async def ask_in_turn(self, request: Request, expected: type[A]) -> A:
        """Do as `ask`, one request at a time, and after each leave the station alone for as long as that took."""
        async with self._turn:
            await asyncio.sleep(self._rested_s - time.monotonic())
            began_s = time.monotonic()
            try:
                return await self.ask(request, expected)
            finally:
                self._rested_s = (now_s := time.monotonic()) + min(now_s - began_s, LONGEST_REST_S)

    async def _opened(self) -> asyncio.StreamWriter:
        async with self._opening:
            if self._writer is None:
                try:
                    socket = open_socket(self._home)
                except StationError as error:
                    raise Refused("unavailable", f"Nothing was sent: {str(error).rstrip('.')}.") from None
                reader, self._writer = await asyncio.open_unix_connection(sock=socket, limit=codec.MAX_REQUEST_BYTES)
                self._writer.write(codec.encode(codec.Hello(PROTOCOL_VERSION, caller=self._caller)))
                self._reading = asyncio.create_task(self._read(reader, self._writer))
            return self._writer

    async def _read(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        closed = Closed("The station has stopped.")
        try:
            with suppress(OSError, ValueError, IndexError):
                while line := await reader.readline():
                    if isinstance(event := codec.decode(line, codec.EVENTS), Closed):
                        closed = event
                        break
                    _settle(self._answers.popleft(), event)
        finally:
            self._writer = None
            writer.close()
            while self._answers:
                _settle(self._answers.popleft(), closed)


class Batcher(Generic[Item, A]):
    """Sends what is asked of it together with all else that has gathered meanwhile.

    A batch goes once the one before has its answer or, with `every_s`, once that much time has passed since.
    """

    def __init__(
        self,
        send: Callable[[Sequence[Item]], Awaitable[Sequence[A]]],
        most: int | None = None,
        every_s: float | None = None,
    ) -> None:
        self._send, self._most, self._every_s = send, most, every_s
        self._gathered: list[tuple[Item, asyncio.Future[A]]] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_sending = False

    async def ask(self, item: Item) -> A:
        answer: asyncio.Future[A] = asyncio.get_running_loop().create_future()
        self._gathered.append((item, answer))
        if not self._is_sending:
            self._is_sending = True
            self._keep(asyncio.create_task(self._send_all()))
        return await answer

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _send_all(self) -> None:
        while batch := self._gathered[: self._most]:
            del self._gathered[: len(batch)]
            sending = self._keep(asyncio.create_task(self._send_one(batch)))
            await (sending if self._every_s is None else asyncio.sleep(self._every_s))
        self._is_sending = False

    async def _send_one(self, batch: Sequence[tuple[Item, asyncio.Future[A]]]) -> None:
        try:
            for (_, awaited), answer in zip(batch, await self._send([item for item, _ in batch]), strict=True):
                _settle(awaited, answer)
        except Exception as error:  # noqa: BLE001 - raised again in each call of the batch
            for awaited in (awaited for _, awaited in batch if not awaited.done()):
                awaited.set_exception(error)


def _settle(awaited: asyncio.Future[A], answer: A) -> None:
    if not awaited.done():  # Its caller may have given up.
        awaited.set_result(answer)
