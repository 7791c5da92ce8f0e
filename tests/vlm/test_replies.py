import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder.rerank.served.replies import SUREST, WRITTEN, Reply
from tests.vlm.server import choice, token


def log_odds(*arguments, **keywords):
    return Reply.model_validate(choice(*arguments, **keywords)).log_odds


@pytest.mark.parametrize(
    ("content", "sign"),
    [
        (" Yes.", 1),
        ("**No**, there is no dog. Yes, it is a road.", -1),
        ("No, no dog is there.", -1),
        ("No one falls.", -1),
        ('{"answer": "yes"}', 1),
        ("There is no cat, but a dog. So the answer is yes, it does.", 1),
        ("A man walks by.\n\nNo.", -1),
        ("<think>Yes? The answer is yes. Wait.</think>\n\nNo", -1),
        ("No dog at first, then one.</think>Yes", 1),
        ("<|begin_of_box|>yes<|end_of_box|>", 1),
        ([{"type": "thinking", "thinking": "no"}, {"type": "text", "text": "Yes"}], 1),
        ("<think>Yes", None),
        ("Yes or no? I cannot say.", None),
        ("Yes/no", None),
        ("Nobody knows.", None),
        ("There is no way to tell.", None),
        ("No image was provided.", None),
        (None, None),
    ],
)
def test_a_written_answer(content, sign):
    assert log_odds(content) == (sign and sign * WRITTEN)


def test_an_unfinished_train_of_thought_is_no_answer():
    assert log_odds("Let me see. The answer is yes", finish_reason="length") is None
    assert log_odds("Yes, because the", finish_reason="length") == WRITTEN


def test_each_spelling_of_a_word_counts():
    first = token(" Yes", Yes=0.4, No=0.2, yes=0.2, NO=0.1, Not=0.1)
    assert log_odds(" Yes", [first]) == pytest.approx(math.log(2))


def test_an_unlisted_word_is_no_likelier_than_the_last_one_listed():
    assert log_odds(" No", [token(" No", No=0.9, The=0.01)]) == pytest.approx(-math.log(90))
    assert log_odds(" No", [token(" No", No=0.9) | {"top_logprobs": []}]) == pytest.approx(-math.log(9))
    assert log_odds(" No", [token(" No")]) == -SUREST


@pytest.mark.parametrize(
    "message", [{"content": "<think> Yes</think> Yes"}, {"content": " Yes", "reasoning_content": " Yes"}]
)
def test_the_probabilities_are_those_of_the_answer_and_not_of_a_thought(message):
    tokens = [token(" Yes", Yes=0.5, No=0.5), token("</think>"), token(" Yes", Yes=0.75, No=0.25)]
    assert log_odds(tokens=tokens, **message) == pytest.approx(math.log(3))


@given(st.sampled_from(["Yes", "no"]), st.lists(st.none() | st.floats(), min_size=3, max_size=3))
def test_any_numbers_give_finite_odds(word, numbers):
    top = [{"token": text, "logprob": each} for text, each in zip(["Yes", "no", "a"], numbers, strict=True)]
    assert abs(log_odds(word, [{"token": word, "logprob": numbers[0], "top_logprobs": top}])) <= SUREST
