import json

import pytest

from tests.stand_in import colour_video

SHOWN = ["red", "green", "blue", "yellow"]


@pytest.fixture
def labelled(colours, tmp_path):
    """Eight videos of two colours each, and a file that asks for both."""
    rows = []
    for number in range(8):
        first, second, change = SHOWN[number % 4], SHOWN[(number + 1) % 4], 4 + number
        colour_video(tmp_path / "videos" / f"v{number}.mp4", (first, change), (second, 16 - change))
        for colour, window in ((first, [0, change]), (second, [change, 16])):
            row = {"qid": len(rows), "query": f"it is {colour}", "vid": f"v{number}", "duration": 16}
            rows.append(row | {"relevant_windows": [window]})
    (tmp_path / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "labels.jsonl", "--videos", tmp_path / "videos"
