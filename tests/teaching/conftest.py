import pytest

from momentfinder import Library
from tests.stand_in import colour_video

# "The lamp" means nothing to the colour encoder, so only marks can find it: red, at 6, 20 and 36.
STORY = (
    *(("grey", 6), ("red", 4), ("grey", 10), ("red", 4), ("grey", 4)),
    *(("blue", 4), ("grey", 4), ("red", 4), ("grey", 4)),
)
LAMP = "the lamp is on"


@pytest.fixture
def room(colours, tmp_path):
    return colour_video(tmp_path / "films" / "room.mp4", *STORY, fps=2)


@pytest.fixture
def library(room):
    library = Library()
    library.index(room.parent)
    return library
