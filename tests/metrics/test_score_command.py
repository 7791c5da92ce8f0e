import json
import subprocess
import sys

import pytest

LABELS = "video,query,start,end\na.mp4,a dog,0,10\na.mp4,a cat,10,20\nb.mp4,a cow,0,10\nb.mp4,a hen,20,30\n"
ABSENT = "a.mp4,a fox,,\nb.mp4,an owl,,\n"


def row(qid, *windows, **extras):
    return {"qid": qid, "pred_relevant_windows": list(windows), **extras}


ROWS = [row(0, [0, 10, 0.9]), row(1, [10, 16, 0.8]), row(2, [0, 4, 0.4]), row(3, [0, 5, 0.2], [20, 30, 0.1])]


@pytest.fixture
def files(tmp_path):
    def write(rows, labels=LABELS, name="predictions.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        (tmp_path / "labels").write_text(labels)
        return tmp_path / name, tmp_path / "labels"

    return write


@pytest.fixture
def scored(cli, files):
    def run(rows, labels=LABELS, *flags):
        paths = files(rows, labels)
        table, flat = cli("score", *paths, *flags), cli("score", *paths, *flags, "--json")
        assert (table.code, flat.code) == (0, 0), table.err
        assert "nan" not in (table.out + flat.out).lower().replace("unanswered", "")
        return json.loads(flat.out)

    return run


def picked(result, expected):
    return {name: result[name] for name in expected}


def test_the_json_is_one_flat_object_of_percentages(scored):
    result = scored(ROWS)
    expected = {"R1@0.3": 75, "R1@0.5": 50, "R1@0.7": 25, "mIoU": 50, "R5@0.7": 50, "mIoU_n": 4}
    expected |= {"mIoU_low": 20, "mIoU_high": 80, "mIoU_blind": 50, "queries": 4, "videos": 2, "clip": True}
    assert picked(result, expected) == expected
    assert not any(isinstance(value, dict | list) for value in result.values())
    assert result.keys().isdisjoint({"coverage", "misses", "MR-full-mAP", "dR1@0.5"})


def test_the_table_shows_interval_count_and_blind_baseline(cli, files):
    lines = [line.split() for line in cli("score", *files(ROWS)).out.splitlines()]
    assert ["mIoU", "50.00", "20.00", "to", "80.00", "4", "50.00"] in lines


def test_missing_failed_and_empty_predictions_are_misses(cli, files, scored):
    rows = [{"qid": 1, "error": "a.mp4 is damaged."}, ROWS[0], row(2)]
    expected = {"R1@0.3": 25, "mIoU": 25, "unanswered": 2, "risk@100%": 75}
    assert picked(scored(rows), expected) == expected
    outcome = cli("score", *files(rows))
    assert "2 of 4 queries have no answer" in outcome.err
    assert "a.mp4 is damaged" in outcome.err
    assert "counted as misses: 2" in outcome.out


def test_no_windows_at_all_and_empty_buckets_do_not_crash(scored):
    labels = {"qid": 0, "query": "x", "vid": "a", "duration": 20, "relevant_windows": [[0, 4]]}
    labels |= {"relevant_clip_ids": [0, 1], "saliency_scores": [[4, 4, 4], [2, 2, 2]]}
    expected = {"mIoU": 0, "mIoU_low": None, "MR-short-mAP": 0, "MR-long-mAP": None, "HL-min-Good-Hit1": 100}
    assert picked(scored([row(0, pred_saliency_scores=[1, 0])], json.dumps(labels)), expected) == expected


def test_against_gives_the_paired_difference(scored, files):
    other, _ = files([row(0, [0, 8]), row(1, [10, 14]), row(2, [0, 2]), row(3)], name="other.jsonl")
    result = scored(ROWS, LABELS, "--against", other)
    expected = {
        "mIoU_other": 35,
        "mIoU_difference": 15,
        "mIoU_difference_low": 10,
        "mIoU_difference_high": 20,
    }
    assert picked(result, expected) == expected
    assert "brier_difference" not in result


def test_a_calibrated_models_promises_are_checked(scored):
    ranges = [[0, 1, 9, 12], [9, 11, 15, 17], [0, 2, 2, 12], [0, 9, 0, 9]] + [[0, 1, 2, 3]] * 2
    presences = [0.9, 0.8, 0.7, 0.3, 0.6, 0.1]
    rows = [row(base["qid"], base["pred_relevant_windows"][0]) for base in ROWS]
    rows += [row(4, [0, 3, 0.99]), row(5, [0, 3, 0.99])]
    for one, bounds, presence in zip(rows, ranges, presences, strict=True):
        one |= {"pred_ranges": [bounds], "presence": presence, "found": presence > 0.5, "level": 0.9}
    expected = {"mIoU": 50, "mIoU_n": 4, "absent": 2, "level": 0.9}
    expected |= {"coverage": 66.67, "coverage_n": 3, "width": 3.33, "width_blind": 8}
    expected |= {"calibration_error": 0.225, "brier": 0.062, "brier_blind": 0.25}
    expected |= {"risk@40%": 0, "risk@60%": 33.33, "risk@100%": 50, "risk_area": 20.83}
    expected |= {"misses": 25, "false_alarms": 50, "false_alarms@10%": 50}
    assert picked(scored(rows, LABELS + ABSENT), expected) == pytest.approx(expected, abs=0.0011)


def test_a_file_of_absent_events_gives_false_alarms_alone(scored):
    result = scored([row(0, [0, 3, 0.5], found=True, presence=0.7)], "video,query,start,end\n" + ABSENT)
    expected = {"R1@0.5": None, "false_alarms": 100, "false_alarms_n": 1}
    assert picked(result, expected) == expected


def test_no_threshold_is_reported_where_too_many_queries_failed(scored):
    rows = [row(qid, [0, 3, 0.5], found=True, presence=0.7) for qid in (0, 1, 4)]
    result = scored(rows, LABELS + ABSENT)
    assert result["misses"] == 50
    assert "false_alarms@10%" not in result


def test_scores_that_are_not_probabilities_only_rank(scored):
    result = scored([row(0, [0, 10, 7.5]), row(1, [0, 1, -2]), row(2), row(3)])
    assert result["risk@20%"] == 0
    assert "brier" not in result


def test_the_result_says_whether_ends_were_clipped(cli, files, scored):
    labels = json.dumps({"A": {"duration": 10, "timestamps": [[0, 20]], "sentences": ["x"]}})
    rows = [row(0, [0, 10, 1])]
    assert picked(scored(rows, labels), ["mIoU", "clipped"]) == {"mIoU": 100, "clipped": 1}
    assert picked(scored(rows, labels, "--no-clip"), ["mIoU", "clip"]) == {"mIoU": 50, "clip": False}
    assert "Windows clipped to their video: 1" in cli("score", *files(rows, labels)).out


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([*ROWS, row(9)], LABELS, "has no qid 9"),
        ([row(0, vid="b")], LABELS, "qid 0 is about b in one and a.mp4 in the other"),
        ([row(0, vid="a", query="a fox")], LABELS, "qid 0 is 'a fox' in one and 'a dog' in the other"),
        ([row(0), row("0")], LABELS, "2 predictions for qid 0"),
        ([row(0)], "video,query\na,x\n", "no labels"),
        ([{"qid": 0, "query": "x", "vid": "a"}], LABELS, "holds no predictions"),
        ([], LABELS, "is empty"),
    ],
)
def test_files_that_do_not_belong_together_are_an_error(cli, files, rows, labels, message):
    outcome = cli("score", *files(rows, labels))
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


def test_score_starts_without_the_heavy_libraries(files):
    command = [sys.executable, "-X", "importtime", "-m", "momentfinder", "score", *files(ROWS)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"torch", "transformers", "scipy", "av", "matplotlib", "rich.console"})
