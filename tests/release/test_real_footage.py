import json

import pytest

FLOOR = 47  # the first release scored 60.4, with a 95% interval from 47.4; a blind guess scores 34.1
SLOW_VIDEO = "one-by-one"  # over three times as long as the other three together


@pytest.mark.real_model
def test_the_default_stays_above_its_floor_on_uncut_footage(succeed, data, tmp_path):
    labels, videos, out = tmp_path / "labels.jsonl", data / "fixed_camera/videos", tmp_path / "out.jsonl"
    lines = (data / "fixed_camera/scenes.jsonl").read_text().splitlines(keepends=True)
    labels.write_text("".join(line for line in lines if SLOW_VIDEO not in line))
    succeed("predict --device cpu", labels, "--videos", videos, "--out", out)
    scores = json.loads(succeed("score --json", out, labels))
    assert (scores["queries"], scores["unanswered"]) == (18, 0)
    assert scores["mIoU"] > FLOOR
