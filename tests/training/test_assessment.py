"""What `train` says of a model, on rules whose worth is known."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from momentfinder.base.candidate import Candidate
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query
from momentfinder.papers.trainable import Sample
from momentfinder.papers.training import assessment
from momentfinder.papers.training.result import TrainingResult
from momentfinder.search.grounding import Grounding


def duration(video):
    return 20.0 * (1 + int(video.name))


def truth(video):
    return duration(video) * (int(video.name) % 7 / 10), duration(video) * (0.3 + int(video.name) % 7 / 10)


def usual(video):
    return 0.0, duration(video) / 2


def following(rule):
    def ground(video, queries, top):
        return [Grounding(duration(video), [Candidate(*rule(video), 1)], 1, True)] * len(queries)

    return SimpleNamespace(ground=ground)


def labelled(videos):
    return [Sample(str(n), Path(str(n)), Query("it"), (truth(Path(str(n))),)) for n in range(videos)] * 4


@pytest.fixture
def judged(monkeypatch):
    def run(own, default, videos=10, queries=1000):
        monkeypatch.setattr(assessment, "load", lambda *_: following(default))
        ious = assessment.val_ious(following(own), labelled(videos), labelled(3))
        return TrainingResult(Path("run"), queries, 1, None, {}, assessment.assess(ious, "default", "cpu"))

    return run


def test_a_model_that_reads_the_video_and_beats_the_default_gets_no_warning(judged):
    result = judged(truth, usual)
    assert (result.assessment.miou.value, result.warnings) == (100, [])
    assert "--model default" in str(result)


def test_a_model_that_knows_only_where_moments_lie_is_found_out_whatever_the_durations(judged):
    result = judged(usual, truth)
    assert result.assessment.wrong_video.lead.value == pytest.approx(0)
    ignores, worse = result.warnings
    assert "ignore the video" in ignores
    assert "--model default is better on val: mIoU 100.0" in worse


def test_a_model_that_reads_the_video_but_loses_to_a_blind_guess_is_warned_of(judged):
    def glimpse(video):
        return truth(video)[0], truth(video)[0] + duration(video) / 100

    assert "than a blind guess" in judged(glimpse, glimpse, videos=70).warnings[0]


def test_a_tie_is_not_passed_off_as_a_gain(judged):
    [warning] = judged(truth, truth).warnings
    assert "not clearly better" in warning


def test_too_few_labels_are_named_and_a_lone_val_video_borrows_a_wrong_one(judged):
    result = judged(truth, usual, videos=1, queries=20)
    val, train = result.warnings
    assert train.startswith("20 training queries are too few")
    assert val.startswith("--val is too small")
    assert result.assessment.wrong_video.lead.value > 0
    assert "nan" not in str(result)


def test_a_default_that_cannot_be_had_costs_only_the_comparison(judged, caplog):
    def offline(video):
        raise MomentFinderError("Cannot download it.")

    assert judged(truth, offline).assessment.baseline is None
    assert "compare the model with default. Cannot download it." in caplog.text
