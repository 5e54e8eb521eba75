"""One tab's socket. Its work runs on threads of its own, which end with it."""

import asyncio
import ctypes
import json
import logging
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from pcgrl.errors import InputError, PcgrlError
from pcgrl.stop_request import StopRequest
from pcgrl.studio import gallery
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import Draft
from pcgrl.studio.tab import Answer, Tab

log = logging.getLogger("pcgrl")


def _hand_back_memory() -> None:
    """Glibc keeps what each thread has freed, so with threads for every tab the server would look as if it leaked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Connection:
    """A request is {id, ask, values}. Its reply is {id, answer} or {id, error}, after any number of {id, part}."""

    def __init__(self, socket: WebSocket, menu: Menu) -> None:
        self._socket, self._tab = socket, Tab(menu)
        self._editing, self._filling = (ThreadPoolExecutor(1, "pcgrl-studio") for _ in range(2))
        self._stop = StopRequest()
        self._gallery: asyncio.Task[None] | None = None

    async def serve(self) -> None:
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                try:
                    request = json.loads(message.get("text") or "")
                    number, ask, values = int(request["id"]), str(request["ask"]), request["values"]
                except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                    return await self._socket.close(1003, "That is not a request.")
                await self._handle(number, ask, values)
        finally:
            await self._stop_gallery()
            self._editing.shutdown(wait=False)
            self._filling.shutdown(wait=False)
            _hand_back_memory()

    async def _handle(self, number: int, ask: str, values: Any) -> None:
        if ask in ("more", "stop"):
            await self._stop_gallery()
        if ask == "more":
            self._stop = StopRequest()
            self._gallery = asyncio.create_task(self._fill_gallery(number, values))
            return

        def answer() -> Answer:
            tab = self._tab
            answers: dict[str, Callable[[Any], Answer]] = {
                method.__name__: method
                for method in (tab.list, tab.open, tab.edit, tab.charts, tab.download, tab.upload)
            }
            if ask != "stop" and ask not in answers:
                raise InputError("The page and the server differ in version. Reload the page.")
            return {} if ask == "stop" else answers[ask](values) | {"sprites": tab.art.take_new()}

        await self._reply(number, self._editing, answer)

    async def _fill_gallery(self, number: int, values: Any) -> None:
        loop, stop = asyncio.get_running_loop(), self._stop

        def deliver(card: Answer) -> None:
            asyncio.run_coroutine_threadsafe(self._send({"id": number, "part": card}), loop).result()

        def fill() -> Answer:
            draft = Draft.parse(values)
            run = self._editing.submit(self._tab.run, draft.generator).result()
            return {"shortfall": gallery.fill(run, draft, stop, deliver)}

        await self._reply(number, self._filling, fill)
        _hand_back_memory()

    async def _stop_gallery(self) -> None:
        self._stop.requested = True
        if self._gallery:
            await self._gallery

    async def _reply(self, number: int, thread: ThreadPoolExecutor, work: Callable[[], Answer]) -> None:
        reply: Answer
        try:
            reply = {"answer": await asyncio.get_running_loop().run_in_executor(thread, work)}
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
            await self._socket.send_text(json.dumps(message))
