"""The program as a process: Ctrl-C and closed pipes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from momentfinder.cli.process import outlive_readers
from tests.stand_in import colour_video

ROOT = Path(__file__).parents[2]
INTERRUPTED_IMPORT = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {action}

    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def disguised():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError("as a compiled module reports it") from None

signal.signal(signal.SIGINT, signal.default_int_handler)
Interrupter.kept = Interrupter()
sys.meta_path.insert(0, Interrupter.kept)
from momentfinder.__main__ import main
main()
"""


@pytest.mark.parametrize(
    ("module", "action"),
    [("typer", "signal.raise_signal(signal.SIGINT)"), ("numpy", "disguised()"), ("numpy", "Interrupter()")],
)
@pytest.mark.slow
def test_ctrl_c_is_quiet_wherever_it_lands(module, action):
    program = INTERRUPTED_IMPORT.format(module=module, action=action)
    ended = subprocess.run([sys.executable, "-c", program, "find", "a.mp4", "red"], capture_output=True)
    assert (ended.returncode in (130, -2), ended.stdout, ended.stderr) == (True, b"", b"")


@pytest.mark.slow
def test_a_closed_pipe_loses_no_clips(colours, tmp_path):
    video = colour_video(tmp_path / "a.mp4", ("grey", 4), ("red", 4))
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "tests.stand_in", "find", video, "red", "--clips", tmp_path / "clips"]
    with open(writing) as pipe:
        assert subprocess.run(command, stdout=pipe, stderr=pipe, cwd=ROOT).returncode == 0
    assert (tmp_path / "clips" / "red_1_a_0-00-04.mp4").exists()


def test_a_closed_standard_error_is_no_failure(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    outlive_readers()
    with sys.stdout, sys.stderr:
        assert not sys.stderr.isatty()
