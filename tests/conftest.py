import gc
import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from momentfinder.base import vlm
from momentfinder.cli.app import main
from momentfinder.cli.console import show_log
from momentfinder.reading import clauses
from momentfinder.reading.clauses import clause_of

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
show_log()
os.environ["PYTHONFAULTHANDLER"] = "1"  # a process that a test starts prints its stack if it crashes


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "firefox"} & set(item.fixturenames):
            item.add_marker("browser")
    gc.freeze()  # or each collection, of which training asks for many, would walk all that was imported


@pytest.fixture(scope="session")
def data():
    """The folder of real annotations, features and videos."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MOMENTFINDER_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no test data at {folder}; set MOMENTFINDER_TEST_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests never touch the user's own cache, library or server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOMENTFINDER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("MOMENTFINDER_LIBRARY", str(tmp_path_factory.mktemp("library")))
        for name in (vlm.URL, vlm.MODEL, vlm.KEY):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def berlin():
    """This machine's time zone is one with daylight saving."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="session", autouse=True)
def stand_in_reader():
    from tests.stand_in import colour_clause

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clauses, "clause_of", colour_clause)
        yield


@pytest.fixture(autouse=True)
def real_reader(request, monkeypatch):
    """It is a download, so only the tests of real models have it."""
    if request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(clauses, "clause_of", clause_of)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the program in this process: `cli("score", a, b)` gives its exit code and both streams."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def colours(monkeypatch, tmp_path):
    """The default model with the colour encoder, an empty cache and an empty library."""
    from tests.stand_in import ColourEncoder

    monkeypatch.setattr("momentfinder.models.default.Encoder", ColourEncoder)
    monkeypatch.setattr(ColourEncoder, "frames_encoded", 0)
    # Plain colours stand for ordinary footage, and should not be warned of as blank.
    monkeypatch.setattr("momentfinder.features.matcher.Matcher.blankness", lambda *_: 0.6)
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MOMENTFINDER_LIBRARY", str(tmp_path / "library"))
    return ColourEncoder
