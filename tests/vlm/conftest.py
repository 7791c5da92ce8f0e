import pytest

from tests.stand_in import colour_video
from tests.vlm.server import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that retries would have waited."""
    waited = []
    monkeypatch.setattr("momentfinder.rerank.served.connection.sleep", waited.append)
    return waited


@pytest.fixture
def video(colours, tmp_path):
    story = ("grey", 20), ("red", 5), ("grey", 20)
    return colour_video(tmp_path / "videos" / "a.mp4", *story, fps=1)
