import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pcgrl
from pcgrl.stop_request import ECHO_SECONDS, StopRequest, stop_on_signals


def sending(number, after=3):
    """An `on_level` that raises a signal once it has seen that many levels."""
    seen = []
    return lambda level: seen.append(level) or (len(seen) == after and signal.raise_signal(number))


@pytest.fixture
def heard():
    """The SIGTERMs that reached the host's own handler."""
    numbers = []
    before = signal.signal(signal.SIGTERM, lambda number, _: numbers.append(number))
    yield numbers
    signal.signal(signal.SIGTERM, before)


def test_the_library_leaves_sigterm_to_its_host(heard):
    pcgrl.generate("sokoban_ctrl", n=10, out="out.txt", on_level=sending(signal.SIGTERM))
    assert heard == [signal.SIGTERM] and len(pcgrl.check("out.txt")) == 10


def test_ctrl_c_in_the_library_is_an_interrupt_that_keeps_the_levels_made(heard, caplog):
    with pytest.raises(KeyboardInterrupt):
        pcgrl.generate("sokoban_ctrl", n=50, out="out.txt", on_level=sending(signal.SIGINT))
    assert len(pcgrl.check("out.txt")) == len(pcgrl.check("out_details.jsonl")) == 3
    assert "before all 50 levels were made" in caplog.text


def test_an_interrupt_holds_the_levels_that_would_have_been_returned(heard, monkeypatch):
    whole, interrupt = pcgrl.generate("sokoban_ctrl", n=5, sketch=["?????"] * 5, repair=True), sending(signal.SIGINT, 3)
    monkeypatch.setattr("pcgrl.generation.report.Reporter.add", lambda _, level: interrupt(level))
    with pytest.raises(KeyboardInterrupt) as raised:
        pcgrl.generate("sokoban_ctrl", n=5, sketch=["?????"] * 5, repair=True)
    assert raised.value.levels == whole[:3]


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_command_stops_on_a_signal_and_keeps_the_levels_made(heard, number):
    with pytest.raises(pcgrl.ShortfallError, match="Stopped"), stop_on_signals():
        pcgrl.generate("sokoban_ctrl", n=600, out="out.txt", on_level=sending(number))
    assert not heard and 3 <= len(pcgrl.check("out.txt")) == len(pcgrl.check("out_details.jsonl")) < 600


def test_signals_are_taken_only_while_work_polls_and_a_second_ctrl_c_leaves(heard):
    handler = signal.getsignal(signal.SIGTERM)
    with stop_on_signals():
        signal.raise_signal(signal.SIGTERM)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        with StopRequest() as stop:
            for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM):
                signal.raise_signal(number)
            assert stop.requested
            time.sleep(ECHO_SECONDS * 1.1)
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
    assert heard == [signal.SIGTERM] and signal.getsignal(signal.SIGTERM) is handler


def read_one_line(*arguments):
    """As `pcgrl generate ... | head -1` does."""
    command = [sys.executable, "-m", "pcgrl", "generate", "--game", "sokoban_ctrl", "--json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        first = json.loads(process.stdout.readline())
        process.stdout.close()
        return first, process.stderr.read(), process.wait()


@pytest.mark.slow
def test_a_closed_pipe_does_not_stop_the_files():
    first, messages, status = read_one_line("-n", "300", "--out", "d")
    assert first["playable"] and status == 0 and "Made 300 of 300" in messages
    assert len(list(Path("d").glob("level*.txt"))) == 300


@pytest.mark.slow
def test_a_closed_pipe_quietly_ends_a_command_that_only_prints():
    _, messages, status = read_one_line("-n", "100000")
    assert status == 0 and "Made" not in messages and "Error" not in messages
