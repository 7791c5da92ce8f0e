import numpy as np
import pytest

from momentfinder import load
from momentfinder.features.counterfactuals import CHOICES, NO_SHORTFALLS, Counterfactuals
from momentfinder.features.features import unit
from tests.stand_in import direction


def meaning(sentence):
    return unit(sum(map(direction, sentence.split())))


def test_a_query_falls_short_only_in_what_it_gets_wrong():
    counterfactuals = Counterfactuals(np.array(list(map(meaning, CHOICES))))

    def shortfalls(query):
        found = counterfactuals.shortfalls(meaning(query), 3 * meaning("red bus parked"))
        return {name for name, shortfall in found.items() if shortfall > 0.1}

    assert shortfalls("red bus parked") == shortfalls("something else") == set()
    assert shortfalls("blue bus") == {"colour"}
    assert shortfalls("red bus crashing") == {"action"}
    assert shortfalls("green tractor") == {"colour", "kind"}


@pytest.mark.real_model
def test_a_colour_is_recognised_in_other_languages():
    matcher = load(device="cpu").grounder.matcher
    seen, *queries = matcher.queries(["a red car", "ein rotes Auto", "ein gelbes Auto", "une voiture verte"])
    found = [matcher.counterfactuals.shortfalls(query, 4 * seen) for query in queries]
    assert [each["colour"] > 0.3 for each in found] == [False, True, True]
    assert set(found[0]) == set(NO_SHORTFALLS)
