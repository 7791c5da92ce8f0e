"""`index --watch`. The watcher's clock and the system's events are scripted, but in the last test."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from itertools import islice
from types import SimpleNamespace

import pytest

from momentfinder import Library
from momentfinder.base.files import cache_folder
from momentfinder.library import watching
from momentfinder.library.rules import Rules
from momentfinder.library.store import library_folder
from tests.stand_in import colour_video


@pytest.fixture
def films(colours, tmp_path):
    colour_video(tmp_path / "films" / "trip" / "one.mp4", ("grey", 4), ("red", 4))
    Library().index(tmp_path / "films")
    return tmp_path / "films"


@pytest.fixture
def watch(monkeypatch):
    """Plays a script that yields each second's events. Gives what each round did, by its second."""

    def play(script, *folders):
        clock = SimpleNamespace(second=0)

        def changes(_):
            for clock.second, changed in enumerate(script):
                yield changed

        monkeypatch.setattr(watching, "time", SimpleNamespace(monotonic=lambda: clock.second))
        monkeypatch.setattr(watching.Watcher, "_changes", changes)
        rounds = {}
        for report in Library().watch(*folders):
            rounds[clock.second] = [
                what for what, paths in vars(report).items() if paths and what != "unchanged"
            ]
        return rounds

    return play


def test_a_file_is_taken_once_its_copy_is_over(films, watch, tmp_path, colours):
    data, copy = colour_video(tmp_path / "new.ts", ("blue", 6)).read_bytes(), films / "new.ts"

    def script():
        for tenths in range(1, 11):  # with pauses, and with its date put back as some programs do
            copy.write_bytes(data[: len(data) * tenths // 10])
            os.utime(copy, (0, 0))
            yield from ([copy], [], [])
        yield from [[]] * 20

    assert watch(script(), films) == {0: [], 32: ["added"]}
    assert sorted(Library().durations().values()) == [6, 8]


def test_a_moved_folder_is_not_encoded_again(films, watch, colours):
    encoded = colours.frames_encoded
    shutil.rmtree(cache_folder())

    def script():
        yield []
        (films / "trip").rename(films / "journey")
        yield from [[films / "trip", films / "journey"], *[[]] * 20]

    assert watch(script()) == {0: [], 6: ["recognised", "dropped"]}
    assert colours.frames_encoded == encoded


def test_what_is_forgotten_meanwhile_stays_out(films, watch):
    def script():
        yield []
        Library().forget(films / "trip")
        yield from [[colour_video(films / "new.mp4", ("blue", 3))], *[[]] * 10]
        Library().forget(films)
        yield from [[colour_video(films / "later.mp4", ("blue", 4))], *[[]] * 10]

    assert list(watch(script(), films).values()) == [[], ["added"], []]
    assert (Library().videos(), len(Library().exclusions())) == ([], 2)


def test_other_files_start_nothing_and_what_is_unannounced_is_swept_up(films, watch, capsys):
    (films / "notes.txt").write_text("text")
    (films / "broken.mp4").write_text("junk")

    def script():
        yield from [[]] * 10
        colour_video(films / "unannounced.mp4", ("blue", 3))
        yield from [[films / "notes.txt", films / ".copy.mp4", library_folder() / "library.sqlite-wal"]] * 610

    assert watch(script()) == {0: [], 5: ["unreadable"], 605: ["unreadable"], 610: ["added", "unreadable"]}
    assert capsys.readouterr().err.count("broken.mp4") == 1


def test_a_folder_that_comes_back_is_read_without_waiting_for_the_sweep(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "TICK_SECONDS", 0.02)
    (camera := tmp_path / "camera").mkdir()
    with closing(watching.Watcher([camera], [], lambda: Rules({}))._changes()) as changes:
        next(changes)
        camera.rmdir()
        list(islice(changes, 5))
        camera.mkdir()
        assert any(camera in changed for changed in islice(changes, 5))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems watch a whole tree at once")
def test_an_unreadable_folder_hides_no_change_in_the_others():
    program = """if True:
        import os, tempfile, watchfiles
        from pathlib import Path
        from momentfinder.library import rules, watching
        watching.TICK_SECONDS = 0.1
        if os.getuid() == 0:  # who may read anything
            os.setuid(65534)
        with tempfile.TemporaryDirectory() as root:
            videos = [Path(root, name, "inner", "new.mp4") for name in "abcdefgh"]
            for video in videos:
                video.parent.mkdir(parents=True)
                video.parent.with_name("lost+found").mkdir(mode=0)
                video.parent.with_name("locked").mkdir(mode=0)
            changes = watching.Watcher([Path(root)], [], lambda: rules.Rules({}))._changes()
            next(changes)
            for video in videos:
                video.touch()
            print(len({path for _ in range(10) for path in next(changes)}.intersection(videos)))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "8\n"


@pytest.mark.skipif(sys.platform != "linux", reason="sends a signal, and needs a name that is not UTF-8")
@pytest.mark.slow
def test_the_program_watches_until_ctrl_c(films, tmp_path):
    quick = "import runpy, momentfinder.library.watching as w; w.QUIET_SECONDS = w.TICK_SECONDS = 0.1"
    # A shell's background job, as this suite may be, ignores Ctrl-C.
    quick += "; import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    program = [sys.executable, "-c", f"{quick}; runpy.run_module('tests.stand_in', run_name='__main__')"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*program, "index", films, "--watch"], **streams) as watcher:
        try:
            assert watcher.stdout.readline().startswith("Watching")
            for seconds, name in enumerate([b"caf\xe9.mp4", b"new/first.mp4", b"new/second.mp4"], 2):
                (path := films / os.fsdecode(name)).parent.mkdir(exist_ok=True)
                colour_video(tmp_path / "new.mp4", ("blue", seconds)).rename(path)
                assert watcher.stdout.readline().startswith("Files: 1 added")
                assert watcher.stdout.readline().startswith(f"Videos in the library: {seconds}")
        finally:
            watcher.send_signal(signal.SIGINT)
    assert watcher.returncode in (130, -signal.SIGINT)
