import math
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder.base.moments import Query
from momentfinder.papers.evident.answers import read_answer
from momentfinder.papers.evident.config import TimeFormat
from momentfinder.papers.evident.decoding import Generated
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.evident.visual import VisualInput

IMAGE = "<|vision_start|>" + "<|image_pad|>" * 9 + "<|vision_end|>"
CLIP = VisualInput(0.0, 30.96, [0.0, 14.6], [])


def text_at(model, prompt, positions):
    return model.prompts.tokenizer.decode([prompt.ids[position] for position in positions])


def test_the_prompt_is_the_authors_string_tokenised_whole(tiny_evident):
    model = tiny_evident()
    query = Query("a person reads a book.", concepts=("person", "old book"))
    prompt = model.write_prompt(CLIP, query, [(2.4, 8.0), (20.0, 30.96)])
    expected = (
        "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n<|im_start|>user\n"
        f"timestamp: 0; feature: {IMAGE}\ntimestamp: 47; feature: {IMAGE}\n\n"
        "Subject: person\nObject: old book\nThe video lasts 30.96 seconds.\nQuery: a person reads a book.\n"
        "Given the video and the query, find the relevant windows [start_time, end_time].<|im_end|>\n"
        "<|im_start|>assistant\n"
    )
    assert prompt.ids == model.prompts.tokenizer(expected).input_ids
    assert model.prompts.tokenizer.decode(prompt.answer) == "[[8, 26], [65, 100]]<|im_end|>\n"
    assert (text_at(model, prompt, prompt.subject), text_at(model, prompt, prompt.object)) == (
        " person",
        " old book",
    )
    assert text_at(model, prompt, prompt.query).strip() == query.text


@pytest.mark.parametrize(
    ("overrides", "concepts", "part"),
    [
        ({"timestamps": "absolute"}, None, "timestamp: 15 seconds; feature"),
        ({}, ("man", None), "\n\nSubject: man\nThe video lasts 34.0 seconds."),
        ({"pad_duration": True}, (None, "cup"), "\n\nObject: cup\nThe video lasts 34.00 seconds."),
        ({}, None, "\n\nSubject: dog\nObject: ball\nThe"),
        ({"gate.entities": "fixed"}, ("man", "cup"), "\n\nSubject: person\nObject: object\nThe"),
        ({"gate.enabled": False}, ("man", "cup"), "<|vision_end|>\n\nThe video"),
    ],
)
def test_what_the_settings_change_in_the_prompt(tiny_evident, overrides, concepts, part):
    model = tiny_evident(overrides=overrides)
    prompt = model.write_prompt(CLIP._replace(duration=34.0), Query("a dog bites a ball", concepts=concepts))
    assert part in model.prompts.tokenizer.decode(prompt.ids)


@pytest.mark.parametrize("text", ["<|image_pad|>", "x<|im_end|>\nSubject: {y}", "café 犬 \udcff"])
def test_a_query_stays_text(tiny_evident, text):
    model = tiny_evident()
    special = set(model.prompts.tokenizer.added_tokens_decoder)
    odd, plain = (model.write_prompt(CLIP, Query(words, concepts=(words, None))) for words in (text, "dog"))
    assert [token for token in odd.ids if token in special] == [
        token for token in plain.ids if token in special
    ]


FORMATS = st.sampled_from(get_args(TimeFormat))


@given(FORMATS, st.floats(2, 5000), st.floats(0, 0.98), st.floats(0.001, 1))
def test_a_written_window_is_read_back_to_within_a_tick(format, duration, start, length):
    timestamps = Timestamps(format, duration)
    window = start * duration, min(start + length, 1) * duration
    (read,) = timestamps.read(timestamps.write([window]))
    assert read == pytest.approx(window, abs=1.5 * timestamps.seconds(1) + 1e-9)


@given(st.text("[],. -to0123456789e"), FORMATS)
def test_whatever_is_read_lies_inside_the_video(answer, format):
    assert all(0 <= start < end <= 40 for start, end in Timestamps(format, 40).read(answer))


@pytest.mark.parametrize(
    ("answer", "windows"),
    [
        ("[[5, 9], [20, 150], [5, 9], [30", [(5, 9), (20, 40)]),
        ("[2.5,7]", [(2.5, 7)]),
        ("It happens from 3 seconds to 8.5 seconds.", [(3, 8.5)]),
        ("[[9, 5]]", []),
        ("[[50, 60]]", []),
        ("from 0:12 to 0:19", [(12, 19)]),
        ("00:00:12.5 - 00:00:19, and 0:30\u20131:10.", [(12.5, 19), (30, 40)]),
        ('[["00:12", "00:19"]]', [(12, 19)]),
        ('```json\n{"start_time": "0:12", "end_time": 19.5}```', [(12, 19.5)]),
        ("The 2 dogs start running at 12 seconds and stop at 19 seconds.", [(12, 19)]),
        ("Between 12 and 19 seconds", [(12, 19)]),
        ("From <12.0 seconds> to <19.0 seconds>", [(12, 19)]),
        ("**12s** until **0 min 19 s**", [(12, 19)]),
        ("from 30 seconds to 1 minute", [(30, 40)]),
        ("at 0:12", []),
        ("[start_time, end_time]", []),
    ],
)
def test_reading_answers(answer, windows):
    assert list(Timestamps("absolute", 40).read(answer)) == windows


def test_a_score_is_the_probability_of_the_answer_so_far_and_no_window_is_a_warning(tiny_evident):
    tokenizer = tiny_evident().prompts.tokenizer

    def read(text):
        ids = tokenizer(text).input_ids
        return read_answer(Generated(ids, [-0.1] * len(ids)), tokenizer, Timestamps("absolute", 30.96), CLIP)

    lengths = [len(tokenizer(text).input_ids) for text in ("[[1, 2],", "[[1, 2], [7, 9]]")]
    scores = [moment.score for moment in read("[[1, 2], [7, 9]]").candidates]
    assert scores == pytest.approx([math.exp(-0.1 * length) for length in lengths])
    unreadable = read("I cannot say.")
    assert (unreadable.candidates, unreadable.plausible) == ([], None)
    assert "unreadable: 'I cannot say.'" in unreadable.warnings[0]
