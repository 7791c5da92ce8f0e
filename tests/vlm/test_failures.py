import threading

import pytest

import momentfinder
from tests.vlm.server import by_colour, completion, error, saying, serving

NEAR_MISS = "red turns green"


def thinking(request):
    if request.body["max_tokens"] < 100:
        return completion("", finish_reason="length", reasoning="Yes or no? Let")
    return by_colour(request)


def one_picture(status, message):
    return lambda request: error(status, message) if len(request.pictures) > 1 else by_colour(request)


def refusing(field, message):
    return lambda request: error(400, message) if field in request.body else by_colour(request)


@pytest.mark.parametrize(
    "reply",
    [
        thinking,
        one_picture(400, "At most 1 image(s) may be provided in one request."),
        one_picture(500, "this model only supports one image while more than one image requested"),
        one_picture(413, ""),
        refusing("max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model."),
        refusing("logprobs", "logprobs are not supported"),
        refusing("reasoning_effort", "invalid request"),
        lambda request: (
            completion("Hard to say.")
            if request.question.endswith("yes or no.") and "Reply" not in request.question
            else by_colour(request)
        ),
    ],
)
def test_it_learns_how_a_server_wants_to_be_asked(reply, server, video):
    server.reply = reply
    red, green = momentfinder.find(video, ["red", NEAR_MISS], vlm=server.url)
    assert (red.verdict, green.verdict, red.warnings + green.warnings) == ("found", "absent", ())


def test_a_busy_server_is_given_the_time_that_it_asks_for(server, video, pauses):
    troubles = [error(429, "slow down", Retry_After="7"), error(503, "Loading model"), None]
    server.reply = lambda request: troubles.pop(0) if troubles else by_colour(request)
    assert (momentfinder.find(video, NEAR_MISS, vlm=server.url).verdict, pauses) == ("absent", [7, 2, 4])


@pytest.mark.parametrize(
    ("answer", "words", "most_requests"),
    [
        (error(429, "slow down"), "is busy", 5),
        (error(429, "no quota", Retry_After="3600"), "no quota", 1),
        (error(401, "Invalid API Key"), "MOMENTFINDER_VLM_KEY", 1),
        (error(404, "model 'x' not found"), "--vlm-model", 1),
        (error(500, "image input is not supported - hint: provide the mmproj"), "takes no pictures", 2),
        ((200, {"error": "Model does not support images."}), "takes no pictures", 2),
        (error(400, "\x1b[2Jbad\nrequest"), '"?[2Jbad request"', 2),
        ((200, "<html>"), "OpenAI-compatible", 1),
        ((200, {"choices": []}), "no chat completion", 1),
        (None, "broke off", 5),
        (completion("", finish_reason="length"), "never finished thinking", 2),
        (completion("I cannot help with that."), "neither yes nor no", 20),
    ],
)
def test_a_failure_is_explained_and_the_first_answer_stands(answer, words, most_requests, server, video):
    server.reply = lambda _: answer
    queries = [NEAR_MISS, "green"]
    for own, first in zip(
        momentfinder.find(video, queries, vlm=server.url), momentfinder.find(video, queries), strict=True
    ):
        [warning] = own.warnings
        assert words in warning
        assert own.to_dict() | {"warnings": []} == first.to_dict()
    assert len(server.chats) <= most_requests


def test_a_server_that_hangs_or_is_gone(video):
    with serving() as server:
        done = threading.Event()
        server.reply = lambda _: done.wait() and None
        hung = momentfinder.find(video, "red", vlm=server.url, vlm_model="m", settings={"timeout": 0.05})
        done.set()
    gone = momentfinder.find(video, "red", vlm=server.url)
    assert (hung.found, "careful.timeout" in hung.warnings[0]) == (True, True)
    assert (gone.found, "cannot be reached" in gone.warnings[0]) == (True, True)


@pytest.mark.parametrize("yes", [0.01, 0.99])
def test_a_model_that_never_got_the_pictures_is_found_out(yes, server, video):
    server.reply = lambda request: completion("Blue") if "colour" in request.question else saying(yes)
    for _ in ("asked", "cached"):
        answer = momentfinder.find(video, "red", vlm=server.url)
        assert (answer.verdict, "does not see the pictures" in answer.warnings[0]) == ("found", True)


def test_a_no_to_the_other_moments_does_not_rule_out_one_that_went_unanswered(server, video):
    server.reply = lambda request: completion("Hm.") if by_colour(request) == saying(0.99) else saying(0.01)
    answer = momentfinder.find(video, "red", vlm=server.url)
    assert (answer.verdict, answer.moments[0].span, len(answer.warnings)) == ("found", (20, 25), 1)


def test_of_several_models_one_must_be_named(server, video):
    server.models = ["a", "b"]
    [warning] = momentfinder.find(video, "red", vlm=server.url).warnings
    assert ("has a, b. Name one with --vlm-model." in warning, server.chats) == (True, [])
    assert not momentfinder.find(video, "red", vlm=server.url, vlm_model="b").warnings
