"""Each analysis must find what was planted, and must not find it in a model without it."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from momentfinder.papers.diagnostics.analyses import ANALYSES
from momentfinder.papers.diagnostics.analyses.evidence import GRID, REGULARISERS, gradient_field
from momentfinder.papers.diagnostics.analyses.modality import LEVELS
from momentfinder.papers.diagnostics.analyses.perturbation import random_interval
from momentfinder.papers.diagnostics.probes.base import noised, swapped
from momentfinder.papers.diagnostics.run import analyse, diagnose
from tests.diagnostics.planted import SECONDS, WRONG, Planted, axis, moment, planted_setup, window_of

SOURCE = [(100 + n, "a person opens the doors", (0, 4)) for n in range(5)]
FAMILIAR, STRANGE = "she is opening it", "a zebra gallops"


def rows(count, query=lambda vid: FAMILIAR):
    return [(vid, query(vid), window_of(vid)) for vid in range(count)]


def right_if(condition):
    return lambda vid, text, vectors: moment(window_of(vid) if condition(vid, text) else WRONG)


@pytest.mark.parametrize(
    ("knows", "lead", "words"),
    [
        ({FAMILIAR}, 100, "lower accuracy"),
        ({FAMILIAR, STRANGE}, 0, "no clear"),
        ({STRANGE}, -100, "raise accuracy"),
    ],
)
def test_concept_gap(tmp_path, knows, lead, words):
    queries = rows(18, lambda vid: FAMILIAR if vid % 3 else STRANGE)
    probe = Planted(right_if(lambda vid, text: text in knows))
    finding = analyse("concept-gap", planted_setup(tmp_path, probe, queries, SOURCE))
    numbers = finding.numbers
    assert (numbers["seen"], numbers["unseen"]) == (12, 6)
    assert numbers["vocabulary"] == ["door", "open", "person"]
    assert [group["mIoU"].n for group in numbers["accuracy"].values()] == [6, 6]
    assert numbers["gap"]["mIoU"].value == lead
    assert words in finding.summary


def test_a_gap_between_a_few_videos_is_not_called_clear(tmp_path):
    queries = rows(6, lambda vid: FAMILIAR if vid % 2 else STRANGE)
    probe = Planted(right_if(lambda vid, text: text == FAMILIAR))
    finding = analyse("concept-gap", planted_setup(tmp_path, probe, queries, SOURCE))
    assert "no clear difference" in finding.summary
    assert "is 100.0 (too few videos for an interval)" in finding.summary


@pytest.mark.parametrize(
    ("query", "seen_by_quintile", "correlation"),
    [
        (lambda vid: FAMILIAR if vid < 15 else STRANGE, [6, 6, 3, 0, 0], 0.8),
        (lambda vid: FAMILIAR if vid % 2 else STRANGE, [3, 3, 3, 3, 3], 0),
    ],
)
def test_visual_gap(tmp_path, query, seen_by_quintile, correlation):
    def looks(vid):  # each video is turned further from the source than the last
        angle = 0 if vid >= 100 else vid / 20
        return np.tile(np.cos(angle) * axis(0) + np.sin(angle) * axis(1), (SECONDS, 1))

    probe = Planted(right_if(lambda vid, text: vid < 15), looks)
    finding = analyse("visual-gap", planted_setup(tmp_path, probe, rows(30, query)[::-1], SOURCE))
    finding.draw(canvas := Figure())
    assert [int(cell.get_text()) for cell in canvas.axes[-1].texts[:5]] == seen_by_quintile
    numbers = finding.numbers
    assert numbers["similarity"]["20"] == pytest.approx(np.cos(1))
    assert [group["mIoU"].value for group in numbers["accuracy"].values()] == [100, 100, 50, 0, 0]
    assert numbers["cross_table"]["seen"] == seen_by_quintile
    assert numbers["correlation"].value == pytest.approx(correlation, abs=0.07)
    assert "lowers accuracy" in finding.summary


def marked(vid):
    vectors = np.tile(axis(0), (SECONDS, 1))
    vectors[slice(*window_of(vid))] = axis(1)
    return vectors


def watcher(vid, text, vectors):
    found = np.flatnonzero(vectors[:, 1] > 0.9)
    return moment((found[0], found[-1] + 1) if found.size else WRONG)


@pytest.mark.parametrize(
    ("rule", "drop", "words"),
    [(watcher, 100, "relies on"), (right_if(lambda *_: True), 0, "no clear reliance")],
)
def test_perturbation(tmp_path, rule, drop, words):
    too_long = (0, "most of it", (0, 15))
    finding = analyse("perturbation", planted_setup(tmp_path, Planted(rule, marked), [*rows(8), too_long]))
    drops = {place: figures["mIoU"].value for place, figures in finding.numbers["drop"].items()}
    assert drops == {"true": drop, "random": 0, "rest": 0}
    assert finding.numbers["left_out"] == 1
    assert words in finding.summary


@given(st.lists(st.booleans(), min_size=2).filter(lambda rows: 0 < sum(rows) <= len(rows) / 2))
def test_the_random_interval_is_as_long_and_elsewhere(rows):
    true = np.array(rows)
    chosen = random_interval(true, np.random.default_rng(0))
    assert chosen.sum() == true.sum()
    assert not (chosen & true).any()
    if bytes(sum(rows)) in true.tobytes():
        assert np.ptp(np.flatnonzero(chosen)) == sum(rows) - 1


def test_noise_keeps_the_size_and_swaps_grow():
    vectors = np.full((3, 40_000), 7, np.float32)
    noisy = noised(vectors, 2, np.random.default_rng(0))
    assert np.sqrt(np.square(noisy).mean()) == pytest.approx(7, rel=0.01)
    assert noisy.std() / noisy.mean() == pytest.approx(2, rel=0.03)
    some, more = (np.array(swapped([0] * 8, [1], share, np.random.default_rng(0))) for share in (0.25, 0.75))
    assert (some.sum(), more.sum(), (some * more).sum()) == (2, 6, 2)


def spoilt_words(vid, text, vectors):
    return np.mean([word != f"w{vid}" for word in text.split()])


def spoilt_picture(vid, text, vectors):
    return 1 - vectors[:, 0].mean()


@pytest.mark.parametrize(
    ("doubt", "trends", "variances"),
    [
        (spoilt_words, ("unclear", "rising"), (0, np.var(LEVELS["text"]))),
        (lambda *seen: -spoilt_words(*seen), ("unclear", "falling"), (0, np.var(LEVELS["text"]))),
        (spoilt_picture, ("rising", "unclear"), (np.var(1 / np.hypot(1, LEVELS["visual"])), 0)),
        (lambda *_: 0, ("unclear", "unclear"), (0, 0)),
    ],
)
def test_modality(tmp_path, doubt, trends, variances):
    probe = Planted(lambda *seen: moment((0, 4), 2 + doubt(*seen)))
    numbers = analyse("modality", planted_setup(tmp_path, probe, rows(6, lambda vid: f"w{vid} " * 4))).numbers
    assert numbers["measure"] == "epistemic"
    assert (numbers["visual"]["trend"], numbers["text"]["trend"]) == trends
    assert (numbers["Var_vis"], numbers["Var_text"]) == pytest.approx(variances, rel=0.05)


@pytest.mark.parametrize(("sign", "words"), [(1, "rises with"), (-1, "falls with"), (0, "does not clearly")])
def test_uncertainty(tmp_path, sign, words):
    def late(vid, text, vectors):  # the last answer is unreadable
        return moment(np.add(window_of(vid), vid / 8), 20 + sign * vid) if vid < 12 else None

    finding = analyse("uncertainty", planted_setup(tmp_path, Planted(late), rows(13)))
    ranks = finding.numbers["with_boundary_error"]
    assert ranks["epistemic"].value == pytest.approx(sign or np.nan, nan_ok=True)
    assert ranks["epistemic"].n == 12
    assert np.isnan(ranks["moment's length"].value)
    assert words in finding.summary


def test_the_gradient_fields_are_equations_12_and_14():
    error, evidence = np.meshgrid(GRID, GRID)
    assert gradient_field(REGULARISERS["Vanilla"]) == pytest.approx(-error)
    assert gradient_field(REGULARISERS["Geom"]) == pytest.approx(-2 * (error + evidence - 1))


@pytest.mark.parametrize("second_file", [False, True])
@pytest.mark.parametrize(
    ("biased", "lead", "words"), [(True, 100, "is worse"), (False, 0, "not clearly worse")]
)
def test_temporal_bias(tmp_path, second_file, biased, lead, words):
    usual, rare = [(vid, "it", (0, 4)) for vid in range(20)], [(vid, "it", (12, 18)) for vid in range(20, 25)]
    probe = Planted(lambda vid, *_: moment((0, 4), 1) if biased or vid < 20 else moment((12, 18), 5))
    files = (usual, SOURCE, rare) if second_file else (rare + usual, SOURCE)
    finding = analyse("temporal-bias", planted_setup(tmp_path, probe, *files))
    numbers = finding.numbers
    assert np.unravel_index(numbers["density"].argmax(), numbers["density"].shape) == (0, 4)
    assert [group["mIoU"].n for group in numbers["accuracy"].values()] == [20, 5]
    assert [group["blind"]["mIoU"] for group in numbers["accuracy"].values()] == [100, 0]
    assert numbers["gap"]["mIoU"].value == lead
    assert words in finding.summary
    assert ("is higher where labels are rare" in finding.summary) != biased


@pytest.mark.parametrize("answer", [None, moment((0, 4), 1)], ids=["unreadable", "constant"])
@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_answers_give_null_and_no_claim(tmp_path, quick_figures, answer, count):
    setup = planted_setup(tmp_path, Planted(lambda *_: answer), rows(count, lambda vid: f"w{vid}"), SOURCE)
    sentences = list(diagnose("all", setup, tmp_path / "out"))
    assert len(sentences) == len(ANALYSES)
    assert not any("nan" in sentence for sentence in sentences)
    if count > 1:
        assert json.loads((tmp_path / "out" / "temporal-bias.json").read_text())["gap"]["mIoU"]["low"] is None
