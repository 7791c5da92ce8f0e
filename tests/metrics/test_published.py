"""`score` against the figures that the benchmarks' own code gave."""

import json

import pytest

from momentfinder.datasets import read_annotations


@pytest.fixture
def score(cli, tmp_path):
    def run(predictions, annotations, *flags):
        if isinstance(predictions, list):
            (tmp_path / "predictions.json").write_text(json.dumps(predictions))
            predictions = tmp_path / "predictions.json"
        outcome = cli("score", predictions, annotations, "--json", *flags)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return run


def flattened(published):
    """Every value of an official result, under the name that `score --detailed` gives it."""
    yield from published.pop("brief").items()
    for group, measures in published.items():
        for measure, values in measures.items():
            kind, name = measure.split("-")
            stem = f"MR-{group}-{name}" if kind == "MR" else f"{group}-{name}"
            for threshold, value in values.items() if isinstance(values, dict) else [("average", values)]:
                yield stem if threshold == "average" else f"{stem}@{threshold}", value


@pytest.mark.parametrize(("model", "count"), [("cg_detr", 126), ("moment_detr_sample", 104)])
def test_every_published_qvhighlights_value(score, data, model, count):
    labels = data / "benchmarks/qvhighlights/highlight_val_release.jsonl"
    predictions = data / f"predictions/qvhighlights_val_{model}.jsonl"
    published = json.loads(predictions.with_suffix(".published.json").read_text())
    assert score(predictions, labels).keys() >= published["brief"].keys()
    ours, values = score(predictions, labels, "--detailed"), list(flattened(published))
    assert len(values) == count
    assert [(name, ours[name]) for name, _ in values] == values


@pytest.mark.parametrize(
    ("split", "expected"),
    [("val", {"DiDeMo-Rank@1": 18.68, "DiDeMo-mIoU": 25.22}), ("test", {"R1@0.5": 20.37})],
)
def test_always_answering_didemos_first_chunk(score, data, split, expected):
    labels = data / f"benchmarks/didemo/{split}_data.json"
    rows = [
        {"qid": row["annotation_id"], "pred_relevant_windows": [[0, 5, 1]]}
        for row in json.loads(labels.read_text())
    ]
    ours = score(rows, labels)
    assert {name: ours[name] for name in expected} == expected
    assert all(ours[f"{name}_blind"] >= value for name, value in expected.items())


def test_charades_cd_plain_and_discounted(score, data):
    labels = data / "benchmarks/charades_cd/charades_test_ood.json"
    results = json.loads((data / "predictions/charades_cd_ood_shuffling.json").read_text())["results"]
    answers = [(vid, answer) for vid in json.loads(labels.read_text()) for answer in results[vid]]
    rows = [
        {"qid": qid, "vid": vid, "query": answer["sentence"], "pred_relevant_windows": [answer["timestamp"]]}
        for qid, (vid, answer) in enumerate(answers)
    ]
    ours = score(rows, labels, "--no-clip")
    names = ["queries", "R1@0.3", "R1@0.5", "R1@0.7", "mIoU", "dR1@0.3", "dR1@0.5", "dR1@0.7"]
    assert [ours[name] for name in names] == [3375, 63.91, 47.32, 27.67, 44.28, 54.39, 42.76, 26.14]
    assert score(rows, labels)["dropped"] == 3


def test_the_first_three_tenths_of_a_charades_video(score, data):
    labels = data / "benchmarks/charades_sta/charades_sta_test.txt"
    rows = [
        {"qid": e.qid, "pred_relevant_windows": [[0, 0.3 * e.duration]]} for e in read_annotations(labels)
    ]
    ours = score(rows, labels)
    assert ours["R1@0.5"] == pytest.approx(30.6, abs=0.05)
    assert ours["R1@0.5_blind"] == pytest.approx(30.6, abs=1)
