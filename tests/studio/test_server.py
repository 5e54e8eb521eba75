"""The server's guards and limits, against servers that the tests start on loopback."""

import gc
import json
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from pcgrl.studio import server
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import MAX_MESSAGE_BYTES
from pcgrl.studio.tab import Tab
from tests.studio.serving import serving


def get(port, path="/", **headers):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def socket(port, origin="http://127.0.0.1:{}"):
    return connect(
        f"ws://127.0.0.1:{port}/socket", origin=origin and origin.format(port), proxy=None, open_timeout=None
    )


def ask(tab, what, **values):
    tab.send(json.dumps({"id": 1, "ask": what, "values": values}))
    return json.loads(tab.recv())


def test_only_the_pages_own_host_and_origin_are_answered(serve):
    port = serve()
    assert get(port)[0] == get(port, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
    for host in ("elsewhere.test", f"127.0.0.1.elsewhere.test:{port}", ""):
        assert get(port, Host=host)[0] == get(port, Host=host, Origin=f"http://{host}")[0] == 403
    for origin in ("http://elsewhere.test", "null", "http://127.0.0.1:1", None):
        assert origin is None or get(port, Origin=origin)[0] == 403
        with pytest.raises(InvalidStatus, match="403"):
            socket(port, origin)
    with server.listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_only_the_pages_files_are_served(serve):
    port = serve()
    assert get(port, "/main.js") == (200, (server.PAGE / "main.js").read_bytes())
    for path in ("/../server.py", "/%2e%2e/server.py", f"/{server.__file__}", "/rl_runs"):
        assert get(port, path)[0] == 404


def test_bad_requests_get_a_message_or_end_only_their_own_tab(serve):
    port = serve()
    with socket(port) as tab:
        assert "Reload the page" in ask(tab, "run")["error"]
        assert "a value is required" in ask(tab, "edit")["error"]
        assert "a value is required" in ask(tab, "more")["error"]
        for message, code in (("[]", 1003), (b"\0", 1003), ("x" * (MAX_MESSAGE_BYTES + 1), 1009)):
            with socket(port) as other, pytest.raises(ConnectionClosedError) as closed:
                other.send(message)
                other.recv()
            # A reset may overtake the closing frame while the message is still on its way.
            assert closed.value.rcvd.code == code if closed.value.rcvd else code == 1009
        assert ask(tab, "list")["answer"]["first"] == "game:zelda_ctrl"


def test_tabs_past_the_limit_are_told_so(serve, monkeypatch):
    monkeypatch.setattr(server, "MAX_TABS", 2)
    port = serve()
    with ExitStack() as stack:
        for _ in range(2):
            assert "answer" in ask(stack.enter_context(socket(port)), "list")
        with socket(port) as third, pytest.raises(ConnectionClosedError, match="up to 2 tabs"):
            third.recv()


@pytest.mark.slow
def test_a_closed_tab_ends_its_work_and_frees_what_it_held(monkeypatch):
    # This gallery cannot be filled, and now has no end but the tab's.
    monkeypatch.setattr("pcgrl.studio.gallery.SECONDS", 1e9)
    draft = {"generator": "game:sokoban_ctrl", "rows": ["?????"] * 2, "pins": ["00000"] * 2, "seed": 0}
    with serving(Menu()) as port:
        with socket(port) as tab:
            tab.send(json.dumps({"id": 0, "ask": "more", "values": draft | {"targets": {"sol-length": 999}}}))
            assert ask(tab, "edit", **draft, targets={}, edits=1)["answer"]["phase"] == "policy"
            threads = [thread for thread in threading.enumerate() if thread.name.startswith("pcgrl-studio")]
        assert len(threads) == 2
        for thread in threads:
            thread.join(120)
            assert not thread.is_alive()
        assert get(port)[0] == 200
        gc.collect()
        assert not [held for held in gc.get_objects() if type(held) is Tab]


@pytest.mark.slow
def test_the_command_prints_its_address_and_ends_on_ctrl_c(run):
    command = [sys.executable, "-m", "pcgrl", "studio", "--run", run, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with socket(urlsplit(process.stdout.readline()).port) as tab:
                assert ask(tab, "list")["answer"]["first"] == "run:tiny"
                process.send_signal(signal.SIGINT)
                assert process.wait() == 0 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_the_terminal_has_the_details_of_a_failure(cli, monkeypatch):
    def ask_once(*_, **__):
        with serving(Menu()) as port, socket(port) as tab:
            assert "terminal has the details" in ask(tab, "list")["error"]

    monkeypatch.setattr(Tab, "list", lambda *_: 1 / 0)
    monkeypatch.setattr(server, "serve", ask_once)
    assert "ZeroDivisionError" in cli("studio")[2]


def test_the_command_refuses_bad_flags(cli, run):
    with server.listen(0) as taken:
        port = taken.getsockname()[1]
        for flags, words in (
            (["--port", port], f"Cannot listen on port {port}"),
            (["--game", "zelda_ctr"], "Did you mean 'zelda_ctrl'"),
            (["--run", "nowhere"], "nowhere is not a run"),
            (["--run", run, "--game", "binary"], "zelda_ctrl, not binary"),
        ):
            status, _, message = cli("studio", "--no-browser", *flags)
            assert status == 2 and words in message
