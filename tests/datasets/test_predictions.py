import json

import numpy as np
import pytest

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Answer, Moment, Relevance
from momentfinder.datasets import Example, Prediction, read_predictions

EXAMPLE = Example(3, "a dog", "trip", 7.0)


def answer(*moments):
    relevance = Relevance(np.array([0.0, 10.0]), np.array([0.0, 1.0]))
    return Answer(
        video="trip.mp4",
        query="a dog",
        duration=7.1,
        model="default",
        verdict="found",
        presence=0.97,
        level=0.9,
        moments=moments,
        relevance=relevance,
    )


def test_an_answer_becomes_a_submission_row():
    moment = Moment(1.0, 4.0, np.float32(0.5), start_range=(0.5, 1.5), end_range=(3.0, 5.0))
    assert json.loads(json.dumps(Prediction.from_answer(EXAMPLE, answer(moment)).to_row())) == {
        "qid": 3,
        "query": "a dog",
        "vid": "trip",
        "pred_relevant_windows": [[1.0, 4.0, 0.5]],
        "pred_saliency_scores": [0.1, 0.3, 0.5],
        "found": True,
        "verdict": "found",
        "presence": 0.97,
        "count": 0,
        "pred_ranges": [[0.5, 1.5, 3.0, 5.0]],
        "level": 0.9,
    }


def test_written_rows_read_back_the_same(tmp_path):
    predictions = [
        Prediction.failed(EXAMPLE, "No video named trip."),
        Prediction.from_answer(
            EXAMPLE, answer(Moment(1, 4, 0.5, (0, 2), (3, 5)), Moment(5, 6, 0.1, (4, 5), (6, 7)))
        ),
        Prediction.from_answer(EXAMPLE, answer(Moment(1, 4, 0.5))),
        Prediction("q", spans=((1, 2),)),
    ]
    path = tmp_path / "predictions.jsonl"
    path.write_text("".join(json.dumps(prediction.to_row()) + "\n" for prediction in predictions))
    assert read_predictions(path) == predictions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pred_relevant_windows": [1, 2, 0.5]}, "expected a list, found 1"),
        ({"pred_relevant_windows": [[1]]}, r"must be \[start, end, score\]"),
        ({"pred_relevant_windows": [[1, float("inf"), 1]]}, "expected a number, found inf"),
        ({"pred_saliency_scores": [None]}, "expected a number, found None"),
        ({"pred_ranges": [[1, 2]]}, "pred_ranges must"),
        ({"found": "no"}, "found must be true or false"),
        ({"qid": None}, "as an id"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, change, message):
    row = {"qid": 0, "pred_relevant_windows": [[1, 2, 0.5]]}
    (tmp_path / "p").write_text(f"{json.dumps(row)}\n{json.dumps(row | change)}\n")
    with pytest.raises(MomentFinderError, match=f"line 2: .*{message}"):
        read_predictions(tmp_path / "p")


def test_a_count_may_be_saved_as_pandas_saves_it():
    row = {"qid": 0, "pred_relevant_windows": [[1, 2]]}
    assert Prediction.from_row(row | {"count": 1.0}).count == 1
    for count in (2, 0.5, -1):
        with pytest.raises(ValueError, match="number"):
            Prediction.from_row(row | {"count": count})
