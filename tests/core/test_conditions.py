"""A condition is spelt alike in Python, on the command line and in the server."""

from inspect import signature

import pytest

from momentfinder.base.conditions import ConditionKeywords, Conditions
from momentfinder.cli.conditions import _flags
from momentfinder.web.conditions import _parameters


def test_every_keyword_is_a_flag_and_a_parameter():
    keywords = ConditionKeywords.__optional_keys__ - {"count_by"}
    assert signature(_flags).parameters.keys() == keywords
    assert signature(_parameters).parameters.keys() == keywords - {
        "vlm",
        "vlm_model",
    }  # only `serve` names one


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="withuot"):
        Conditions.of(withuot="a car")
