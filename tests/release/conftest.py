import pytest

from tests.release import stored


@pytest.fixture(scope="session")
def release_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("release-cache")


@pytest.fixture
def root(tmp_path, monkeypatch, release_cache):
    """A fresh copy of what the release stored, as the working folder."""
    folder = stored.unpack(tmp_path / "stored")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(release_cache))
    monkeypatch.setenv("MOMENTFINDER_LIBRARY", str(folder / "library"))
    return folder


@pytest.fixture
def succeed(cli):
    """Run a command that must exit with 0, and give what it printed."""

    def run(command, *more):
        outcome = cli(*command.split(), *more)
        assert outcome.code == 0, outcome.err
        return outcome.out

    return run
