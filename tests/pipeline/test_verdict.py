"""One answer: `found`, the exit code, the count and the words all follow the verdict."""

import json
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import momentfinder
from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Query
from momentfinder.calibration.presence import PresenceRule
from momentfinder.search.calibrating import Rules, calibrated
from momentfinder.search.grounding import Grounding
from momentfinder.search.verdict import decided
from momentfinder.signals import SIGNALS
from tests.speech.conftest import meanings, subtitle  # noqa: F401
from tests.stand_in import colour_video
from tests.web.conftest import client_of


@pytest.fixture
def video(colours, tmp_path):
    video = colour_video(tmp_path / "videos" / "a.mp4", *[("grey", 6), ("red", 3)] * 4, ("blue", 6))
    momentfinder.Library().index(video.parent)
    return video


@pytest.fixture
def doubtful(monkeypatch):
    """Every event is 43% likely, and cannot be ruled out."""
    monkeypatch.setattr(PresenceRule, "probability", lambda *_: 0.43)
    monkeypatch.setattr(PresenceRule, "found", lambda *_: True)


@pytest.mark.parametrize(
    ("plausible", "presence", "score", "words"),
    [
        (True, 0.95, 0.9, "found (95% likely to occur)"),
        (True, 0.95, 0.1, "found (95% likely to occur), but its place is uncertain"),
        (True, 0.4, 0.9, "unsure (40% likely to occur)"),
        (False, 0.6, 0.9, "unsure (60% likely to occur)"),
        (False, 0.1, 0.9, "not found (10% likely to occur)"),
        (None, 0.95, 0.9, "unsure (95% likely to occur)"),
    ],
)
def test_the_words_agree_with_the_numbers(plausible, presence, score, words):
    grounding = Grounding(9, [Candidate(1, 2, score)], presence, plausible, calibrated=True)
    outcome = decided(grounding, Query("q"), 5, level=0.9)
    assert outcome.judgement.headline(outcome.candidates) == words
    assert outcome.judgement.found == outcome.candidates[0].occurrence == words.startswith("found")
    assert "%" not in replace(outcome.judgement, calibrated=False).headline(outcome.candidates)


@pytest.mark.parametrize(("at_least", "found"), [(0.7, False), (0.44, False), (0.43, True)])
def test_an_unsure_event_is_found_nowhere_unless_the_user_asks_for_less(
    cli, video, doubtful, at_least, found
):
    expected = {"found": found, "verdict": "found" if found else "unsure", "count": 4 * found}
    flags = ["--all", "--json"] + ["--at-least", at_least] * (at_least != 0.7)
    one, many = cli("find", video, "red", *flags), cli("search", "red", *flags)
    assert (one.code, many.code, len(many.out.splitlines())) == (1 - found, 1 - found, 4 * found)
    library, options = momentfinder.Library(), {"every": True, "at_least": at_least}
    for answer in (
        json.loads(one.out),
        momentfinder.find(video, "red", **options).to_dict(),
        momentfinder.load().find(video, "red", **options).to_dict(),
        library.search("red", **options).summary(),
        client_of(library).get("/api/search", params={"q": "red", "all": True, "at_least": at_least}).json(),
    ):
        assert expected.items() <= answer.items()


@pytest.mark.parametrize(("flags", "verdict"), [([], "unsure"), (["--at-least", 0.4], "found")])
def test_a_prediction_file_has_the_verdict(cli, video, doubtful, tmp_path, flags, verdict):
    (labels := tmp_path / "labels.csv").write_text("video,query,start,end\na.mp4,red,6,9\n")
    cli("predict", labels, "--videos", video.parent, "--out", out := tmp_path / "p.jsonl", *flags)
    row, found = json.loads(out.read_text()), verdict == "found"
    assert (row["verdict"], row["found"], row["count"]) == (verdict, found, 4 * found)
    scores = json.loads(cli("score", out, labels, "--json").out)
    assert (scores["misses"], scores["ruled_out"]) == (100 * (not found), 0)


def test_all_says_how_to_see_what_it_is_unsure_of(cli, video, doubtful):
    assert "--at-least 0.43" in cli("find", video, "red", "--all").out
    assert "Lower --at-least" in cli("find", video, "red", "--at-least", 0.999).err


@pytest.mark.parametrize("given", ["70", "-0.1", "nan"])
def test_at_least_is_a_probability(cli, video, given):
    for command in (["find", video], ["search"]):
        outcome = cli(*command, "red", f"--at-least={given}")
        assert (outcome.code, "from 0 to 1" in outcome.err) == (2, True)


def test_pictures_that_lose_to_what_is_said_are_not_counted(cli, video, meanings):  # noqa: F811
    subtitle(video.with_suffix(".srt"), (37, 39, "We took the red train to Lisbon."))
    cli("index")
    for command in (["find", video], ["search"]):
        assert ", once." in cli(*command, "took the red train to Lisbon", "--all").out


def test_only_a_calibrated_probability_is_a_percentage(cli, video, meanings):  # noqa: F811
    subtitle(video.with_suffix(".srt"), (37, 39, "Nobody knows the way."))
    cli("index")
    cli("teach", "it is red", video, "--wrong", "0-2")
    cli("teach", "a red thing", video, "--right", "6-9")
    asked = [["red"], ["--like", f"{video}@7"], ["nobody knows the way"], ["it is red"], ["a red thing"]]
    for command in (["find", video], ["search"]):
        shown = ["% likely" in cli(*command, *each).out for each in asked]
        said = [
            json.loads(cli(*command, *each, "--json").out.splitlines()[0])["calibrated"] for each in asked
        ]
        assert shown == said == [True, False, False, False, False]


def test_a_list_of_queries_gets_a_list_of_answers(video):
    alone = [momentfinder.find(video, query).to_dict() for query in ("red", "green")]
    for find in (momentfinder.find, momentfinder.load().find):
        assert [answer.to_dict() for answer in find(video, ["red", "green"])] == alone
        for bad in ([], ["red", 3], None):
            with pytest.raises(momentfinder.MomentFinderError, match="a sentence or a list"):
                find(video, bad)
    library = momentfinder.Library()
    assert library.search(["red", "green"]) == [library.search("red"), library.search("green")]


UNTAUGHT = [type("Untaught", (kind,), {"spare": 0}) for kind in SIGNALS]
chances = st.floats(0.1, 0.99)
stated = st.lists(st.tuples(st.integers(0, 45), chances, st.sampled_from(["speech", "marks"])))


@given(st.floats(0, 1), st.lists(chances, max_size=4), stated, st.booleans())
def test_any_signals_give_one_coherent_ranking(presence, seen, stated, every):
    own = [Candidate(10 * n, 10 * n + 5, score) for n, score in enumerate(sorted(seen, reverse=True))]
    others = [Candidate(start, start + 3, score, signal=signal) for start, score, signal in stated]
    weighed = calibrated(Grounding(50, own + others, presence, False), Rules(), UNTAUGHT)
    outcome = decided(weighed, Query("q", every=every), 100)
    ranked, judgement = outcome.candidates, outcome.judgement
    assert presence * bool(own) - 1e-6 <= judgement.presence <= 1
    assert all(0 <= each.score <= 1 for each in ranked)
    assert all(a.end <= b.start or b.end <= a.start for a, b in combinations(ranked, 2))
    assert any(each.occurrence for each in ranked) == judgement.found
    assert all(each.score >= 0.5 for each in ranked[1:] if each.occurrence and each.signal and not every)
    if every:
        assert judgement.count == len(ranked) == sum(each.occurrence for each in ranked)
    else:
        assert [each.score for each in ranked] == sorted((each.score for each in ranked), reverse=True)
