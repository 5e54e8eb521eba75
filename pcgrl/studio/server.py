"""The web server: the page's files and one socket a tab, for this machine's browser alone."""

import logging
import re
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from pcgrl.errors import InputError
from pcgrl.studio.connection import Connection
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import FREE, MAX_MESSAGE_BYTES
from pcgrl.studio.scripts import kept_scripts
from pcgrl.studio.store import WorkStore
from pcgrl.studio.tab import Tab

HOST, USUAL_PORT = "127.0.0.1", 8765
MAX_TABS = 32
PAGE = Path(__file__).parent / "page"

# Any port, so that a forwarded one works.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")
# Not left to `mimetypes`, which on Windows may call JavaScript plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

log = logging.getLogger("pcgrl")


class _OwnPagesOnly:
    """Refuses other web pages, which can reach loopback under their own Origin or under a rebound Host."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, origin, is_socket = headers.get("host", ""), headers.get("origin"), scope["type"] == "websocket"
        if _OWN_HOST.fullmatch(host) and (origin == f"http://{host}" or (origin is None and not is_socket)):
            await self._app(scope, receive, send)
        elif is_socket:
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(f"The studio answers only its own page, at {HOST}.", 403)(scope, receive, send)


def make_app(menu: Menu, store: WorkStore) -> Starlette:
    files = {path.name: path for path in PAGE.iterdir() if path.suffix in _TYPES}
    tabs = 0
    for script in kept_scripts(store.folder):
        menu.add_file(script)

    async def file(request: Request) -> Response:
        path = files.get(request.path_params["name"] or "index.html")
        if path is None:
            return PlainTextResponse("There is no such page.", 404)
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    async def tab(socket: WebSocket) -> None:
        nonlocal tabs
        await socket.accept()
        if tabs >= MAX_TABS:
            return await socket.close(1013, f"The studio serves up to {MAX_TABS} tabs. Close one.")
        tabs += 1
        try:
            await Connection(socket, menu, store).serve()
        finally:
            tabs -= 1

    return Starlette(
        routes=[WebSocketRoute("/socket", tab), Route("/{name:path}", file)], middleware=[Middleware(_OwnPagesOnly)]
    )


def make_server(menu: Menu, store: WorkStore) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            make_app(menu, store),
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
    )


def listen(port: int | None) -> socket.socket:
    """Open the listening socket. Without a `port`, it takes the usual one, or else any that is free."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot listen on port {port}: {cause}. Give another --port, or leave it out.") from None


def serve(run: Path | None, game: str | None, port: int | None, browser: bool, work: Path | None = None) -> None:
    """Prints the page's address, and returns on Ctrl-C."""
    menu, store = Menu(run, game), WorkStore(work)
    with listen(port) as listener, suppress(KeyboardInterrupt):
        _warm_up(menu)
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        log.info("Your work is kept in %s.", store.folder)
        log.info("The studio is at this address until you press Ctrl-C:")
        print(address, flush=True)
        if browser:
            # A text browser would not return until it was closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        # Each tab would say again which generator it opened.
        level = log.level
        log.setLevel(logging.WARNING)
        try:
            make_server(menu, store).run([listener])
        finally:
            log.setLevel(level)


def _warm_up(menu: Menu) -> None:
    """Make one edit, so that a bad --run is refused in the terminal, and the page does not wait for the kernels."""
    tab, choice = Tab(menu), {"generator": menu.first}
    opened = tab.open(choice)
    rows, pins = ([mark * opened["width"]] * opened["height"] for mark in (opened["blank"], FREE))
    tab.edit(choice | {"rows": rows, "pins": pins, "targets": {}, "seed": 0, "edits": 1})
