"""What the first release stored opens, answers as it did, and resumes. Never make these files again."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import momentfinder
from tests.demr.conftest import no_curves  # noqa: F401
from tests.release import stored
from tests.release.stored import RUNS, rows

ANSWERS = json.loads((stored.STORED / "answers.json").read_bytes())
ROUNDING = 0.01  # processors differ in their last digits, and in how they turn video into RGB


def assert_holds(now, then, where="answer"):
    """Keys may have been added since."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=ROUNDING, abs=ROUNDING), where
    else:
        assert now == then, where


def without_overlaps(answer):
    """`find` no longer lists a moment that overlaps a better one."""
    kept = []
    for moment in answer["moments"]:
        if all(moment["end"] <= other["start"] or other["end"] <= moment["start"] for other in kept):
            kept.append(moment)
    return answer | {"moments": kept}


def measured(answer):
    """What the model and its calibration say, without the verdict that is drawn from it."""
    moment_keys = "start", "end", "score", "start_range", "end_range", "aleatoric", "epistemic"
    moments = [{key: moment[key] for key in moment_keys} for moment in answer["moments"]]
    return {"presence": answer["presence"], "level": answer["level"], "moments": moments}


def span(moment):
    return moment["start"], moment["end"]


@pytest.mark.parametrize("model", ["demr-videos", "demr-finetune"])
def test_a_model_answers_as_it_did(root, succeed, model):
    then = [measured(without_overlaps(answer)) for answer in ANSWERS[model]]
    now = rows(succeed("", *stored.questions(model)))
    for ours, theirs in zip(now, then, strict=True):  # the next best takes an overlapping moment's place
        del ours["moments"][len(theirs["moments"]) :]
    assert_holds(now, then)


def test_a_model_of_stored_features_predicts_as_it_did(root, succeed):
    succeed("", *stored.questions("demr-features"))
    then = [{key: row[key] for key in row.keys() - {"found"}} for row in ANSWERS["demr-features"]]
    assert_holds(rows((root / "out.jsonl").read_text()), then)


def test_an_evident_model_places_moments_as_it_did_although_todays_default_shortlists_them(root, cli):
    now, then = rows(cli(*stored.questions("evident")).out), ANSWERS["evident"]
    for ours, theirs in zip(now[:2], then[:2], strict=True):  # the events that occur
        assert_holds(ours["moments"][0], measured(theirs)["moments"][0])


def test_a_calibration_of_the_first_default_is_left_untouched_and_one_line_says_how_to_refit(root, cli):
    before = (root / "calibrated/calibration.json").read_bytes()
    outcome = cli(*stored.questions("calibrated"))
    red, blue, _ = rows(outcome.out)
    assert (span(red["moments"][0]), span(blue["moments"][0]), red["level"]) == ((9, 16), (21, 29), None)
    [line] = [line for line in outcome.err.splitlines() if "scores are not probabilities" in line]
    command = line.partition("run: momentfinder")[2].replace("LABELS", "train.jsonl val.jsonl")
    assert cli(*command.replace("FOLDER", "videos").split()).code == 0
    assert momentfinder.load("calibrated-refitted").calibration.level == 0.9
    assert (root / "calibrated/calibration.json").read_bytes() == before


def test_the_library_finds_what_it_did(root, cli):
    outcome = cli("search", "a red ball", "--model=calibrated", "--top=9", "--json")
    assert outcome.err.count("does not fit") == 1
    hits = rows(outcome.out)
    then = {(Path(hit["video"]).name, span(hit)) for hit in ANSWERS["library"]}
    assert then <= {(Path(hit["video"]).name, span(hit)) for hit in hits}


def test_the_library_opens_whole_and_needs_no_video_to_find_its_events(root):
    videos = sorted((root / "videos").iterdir())
    assert sorted(momentfinder.Library().index("videos").unchanged) == videos
    events = rows((root / "train.jsonl").read_text() + (root / "val.jsonl").read_text())
    planted = {row["vid"]: row["relevant_windows"][0] for row in events if row["query"] == "a red ball"}
    planted["long"] = [9, 16]
    (root / "videos").rename("unplugged")
    hits = momentfinder.Library().search("a red ball", top=len(planted)).hits
    assert {hit.video.stem for hit in hits} == planted.keys()
    for hit in hits:
        assert [hit.moment.start, hit.moment.end] == pytest.approx(planted[hit.video.stem], abs=1)


@pytest.mark.parametrize("run", RUNS)
def test_an_unfinished_run_ends_as_the_unbroken_one_did(root, cli, run):
    outcome = cli(*stored.training(root, *RUNS[run], f"unfinished/{run}"), "--set=baseline=null")
    assert (outcome.code, "from step 5" in outcome.err) == (0, True), outcome.err
    assert_ends_alike(root / "unfinished" / run, root / run)


def assert_ends_alike(*folders):
    resumed, unbroken = (
        [[row["step"], row.get("loss")] for row in rows((folder / "log.jsonl").read_text())]
        for folder in folders
    )
    assert_holds(resumed, unbroken)
    resumed, unbroken = (load_file(folder / "weights.safetensors") for folder in folders)
    drift = np.concatenate([np.abs(resumed[name] - unbroken[name]).ravel() for name in unbroken])
    assert np.quantile(drift, 0.9) < 1e-3  # Adam magnifies the rounding of biases that cancel
    assert momentfinder.load(folders[0])


def test_a_finished_run_is_recognised(root, cli):
    outcome = cli(*stored.training(root, *RUNS["demr-finetune"], "demr-finetune"))
    assert (outcome.code, "finished" in outcome.err) == (0, True)
