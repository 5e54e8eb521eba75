"""One tab's socket. Its work runs on threads of its own, which end with it."""

import asyncio
import ctypes
import json
import logging
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from pcgrl.errors import InputError, PcgrlError
from pcgrl.interrupts import interrupted_by
from pcgrl.stop_request import StopRequest
from pcgrl.studio import gallery
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import Changes, Load, Order
from pcgrl.studio.store import WorkStore
from pcgrl.studio.tab import Answer, Tab

log = logging.getLogger("pcgrl")


def _hand_back_memory() -> None:
    """Return freed memory to the system. Glibc keeps it for each thread, so the server would seem to leak."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Connection:
    """A request is {id, ask, values}. Its reply is {id, answer} or {id, error}, after any number of {id, part}."""

    def __init__(self, socket: WebSocket, menu: Menu, store: WorkStore) -> None:
        self._socket, self._tab, self._store = socket, Tab(menu, store), store
        self._threads = [ThreadPoolExecutor(1, "pcgrl-studio") for _ in range(4)]
        self._quick, self._slow, self._long, self._filling = self._threads
        self._waiting: set[asyncio.Task[None]] = set()
        self._stop, self._closing = StopRequest(), StopRequest()

    async def serve(self) -> None:
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                try:
                    request = json.loads(message.get("text") or "")
                    number, ask, values = int(request["id"]), str(request["ask"]), request["values"]
                except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                    return await self._socket.close(1003, "That is not a request.")
                self._handle(number, ask, values)
        finally:
            self._stop.requested = self._closing.requested = True
            self._store.thread.submit(self._store.leave, id(self))
            for thread in self._threads:
                thread.shutdown(wait=False, cancel_futures=True)
            await asyncio.gather(*self._waiting, return_exceptions=True)
            _hand_back_memory()

    def _handle(self, number: int, ask: str, values: Any) -> None:
        tab, store, loop = self._tab, self._store, asyncio.get_running_loop()

        def deliver(part: Answer) -> None:
            asyncio.run_coroutine_threadsafe(self._send({"id": number, "part": part}), loop).result()

        def answer() -> Answer:
            if ask not in (*tab.QUICK, *tab.SLOW):
                raise InputError("The page and the server differ in version. Reload the page.")
            found = getattr(tab, ask)(values)
            return found | {"sprites": tab.art.take_new()} if ask in tab.QUICK else found

        if ask == "load":
            self._reply_later(number, store.thread, lambda: store.load(id(self), Load.parse(values).desk))
        elif ask == "save":
            self._reply_later(number, store.thread, lambda: store.save(id(self), Changes.parse(values)))
        elif ask in tab.LONG:
            self._reply_later(number, self._long, partial(getattr(tab, ask), values, deliver))
        elif ask in ("more", "stop"):
            self._stop.requested = True
            self._stop = StopRequest()
            work = partial(self._fill_gallery, values, self._stop, deliver)
            self._reply_later(number, self._filling, work if ask == "more" else dict)
        else:
            self._reply_later(number, self._slow if ask in tab.SLOW else self._quick, answer)

    def _fill_gallery(self, values: Any, stop: StopRequest, deliver: Callable[[Answer], None]) -> Answer:
        order = Order.parse(values)
        try:
            return {"notes": gallery.fill(self._tab.run(order.generator), order, stop, deliver)}
        finally:
            _hand_back_memory()

    def _reply_later(self, number: int, thread: ThreadPoolExecutor, work: Callable[[], Answer]) -> None:
        def until_closed() -> Answer:
            with interrupted_by(self._closing.check):
                return work()

        # It is handed to its thread at once, so that a closing tab's last save comes before whatever follows.
        task = asyncio.create_task(
            self._reply(number, asyncio.get_running_loop().run_in_executor(thread, until_closed))
        )
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)

    async def _reply(self, number: int, answer: Awaitable[Answer]) -> None:
        reply: Answer
        try:
            reply = {"answer": await answer}
        except PcgrlError as error:
            reply = {"error": str(error)}
        except Exception:
            # A user's own metric can raise anything, and the tab should outlive it.
            log.exception("The studio could not answer a request.")
            reply = {"error": "The server failed at that. Its terminal has the details."}
        await self._send({"id": number} | reply)

    async def _send(self, message: Answer) -> None:
        # The tab may have closed meanwhile, which `serve` finds out next.
        with suppress(WebSocketDisconnect, RuntimeError):
            # A kind's answers may hold NumPy's numbers.
            await self._socket.send_text(json.dumps(message, default=lambda value: value.tolist()))
