# ruff: noqa: E501
import unicodedata

import av
import pytest
from hypothesis import given, settings, strategies

from momentfinder.speech.cues import Timing, lines_of
from momentfinder.speech.sidecars import subtitle_files
from momentfinder.speech.subtitles import read_subtitles
from momentfinder.text.transcript import Line
from tests.speech.conftest import subtitle
from tests.stand_in import colour_video

CUES = [(1, 3.5, r"{\i1}Where{\i0} is the café,\Nmy friend?"), (10, 12, "猫が好き & 1 < 2")]
LINES = [(1, 3.5, "Where is the café, my friend?"), (10, 12, "猫が好き & 1 < 2")]
SAID = [
    "Good morning and welcome back.",
    "We start by the harbour.",
    "The ferry leaves at sunrise.",
    "Bring a coat.",
]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return colour_video(tmp_path_factory.mktemp("film") / "film.mp4", ("grey", 13))


def read(video, *files):
    transcript, warnings = read_subtitles(video, files)
    return transcript.lines, warnings


def timed(texts, step=2, start=0):
    return [Line(start + n * step, start + (n + 1) * step, text) for n, text in enumerate(texts)]


@pytest.mark.parametrize("extension", ["srt", "vtt", "ass", "ttml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_beside_the_video(video, tmp_path, extension, encoding):
    file = subtitle(tmp_path / f"film.{extension}", *CUES)
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert read(video, file) == (LINES, [])


@pytest.mark.parametrize("extension", ["srt", "vtt", "ass"])
def test_a_track_inside_the_video(video, tmp_path, extension):
    target = tmp_path / "film.mkv"
    cues = subtitle(tmp_path / f"cues.{extension}", *CUES[:1])
    with av.open(video) as film, av.open(cues) as words, av.open(target, "w") as output:
        copies = [(source, output.add_stream_from_template(source.streams[0])) for source in (film, words)]
        for source, stream in copies:
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                output.mux(packet)
    assert read(target) == (LINES[:1], [])


@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("vtt", "WEBVTT\n\n3f2a-77/14-0\n00:00:01.000 --> 00:00:03.000\n<v Ann>{0}</v>\n\n3f2a-77/17-0\n0:0:4.0 --> 0:0:6.0\n{1}"),
        ("vtt", "WEBVTT x\nKind: captions\n\nSTYLE\n::cue {{}}\n\n00:01.000 --> 00:03.000\n{0}\n\nNOTE 42\nhm\n\nintro\n00:04.000 --> 00:06.000 line:0\n{1}\n\nNOTE end"),
        ("vtt", "00:00:01,000 --> 00:00:03,000\n<00:00:01.500>{0}<00:00:02.000>\n\n00:00:04 --> 00:00:06\n{1}"),
        ("srt", "WEBVTT\n\nfirst\n00:01.000 --> 00:03.000\n{0}\n\nsecond\n00:04.000 --> 00:06.000\n{1}"),
        ("srt", "1\n00:00:01 --> 00:00:03\n{0}\n\n2\n00:00:04 --> 00:00:06\n{1}\n"),
        ("srt", "1\n00:00:01,000 --> 00:00:03,000\n{0}\n2\n00:00:04-->00:00:06,0 X1:4\n\n{1}\n"),
        ("srt", "1\n00:01,000 -> 00:03,000\n{{\\an8}}<font color=red>{0}</font>\n\n2\n00:00:04:00 --> 00:00:06:00\n{1}"),
        ("srt", "2\n00:00:04,000 --> 00:00:04,000\n{1}\n\n1\n00:00:01,000 --> 00:00:03,000\n{0}\n"),
        ("sbv", "0:00:01.000,0:00:03.000\n{0}\n\n0:00:04.000,0:00:06.000\n{1}\n"),
        ("sub", "{{1}}{{1}}25\n{{25}}{{75}}{0}\n{{100}}{{150}}{1}\n"),
        ("sub", "{{0}}{{0}}10,000\n{{10}}{{30}}{0}\n{{40}}{{60}}{1}\n"),
        ("sub", "{{4}}{{12}}{0}\n{{16}}{{24}}{1}\n"),
        ("smi", "<!-- x -->\n<sami><body>\n<sync start=1000><p>{0}\n<sync start=3000><p>&nbsp;\n<SYNC Start=4000><P>{1}<SYNC Start=6000></body>"),
    ],
)  # fmt: skip
def test_cues_as_programs_and_people_write_them(video, tmp_path, extension, text):
    said = "The ferry leaves at sunrise.", "Open from 10:00:00,000 to 11:00:00,000"
    (file := tmp_path / f"film.{extension}").write_text(text.format(*said))
    assert read(video, file) == ([(1, 3, said[0]), (4, 6, said[1])], [])


def test_a_cue_whose_times_cannot_be_read_joins_no_other(video, tmp_path):
    (file := tmp_path / "film.srt").write_text(
        "1\n00:00:01,000 --> 00:00:03,000\nOne\n\n2\n00:0O:04,000 --> ?\nTwo\n"
    )
    lines, [warning] = read(video, file)
    assert lines == [(1, 3, "One")]
    assert "times cannot be read" in warning


@pytest.mark.parametrize("rows", [1, 2, 3, 4])
def test_captions_that_roll_up_are_read_once(rows):
    cues = timed(["\n".join(SAID[max(0, n - rows) : n]) for n in range(1, 5)])
    assert lines_of(cues, Timing(60)) == (timed(SAID), [])


@pytest.mark.parametrize(
    "cue",
    [
        lambda words, n: words[n],
        lambda words, n: " ".join(words[: n + 1]),
        lambda words, n: " ".join(words[max(0, n - 4) : n + 1]),
    ],
)
def test_words_that_come_one_by_one_make_sentences(cue):
    words = " ".join(SAID).split()
    lines, _ = lines_of(timed([cue(words, n) for n in range(len(words))], 0.25), Timing(60))
    assert [line.text for line in lines] == SAID
    assert lines[2][:2] == (2.5, 3.75)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    strategies.lists(
        strategies.tuples(*[strategies.floats(-5, 70)] * 2, strategies.text("ab 1.\n<>", max_size=9))
    )
)
def test_lines_are_in_order_and_inside_the_video(cues):
    lines, _ = lines_of([Line(*cue) for cue in cues], Timing(60))
    assert all(0 <= start < min(end, 60) and text.strip() and "\n" not in text for start, end, text in lines)
    assert [line.start for line in lines] == sorted(line.start for line in lines)


@pytest.mark.parametrize(
    ("start", "timing", "remark"),
    [
        (3600, Timing(12, 3600), None),
        (36_000, Timing(40_000, 36_000), None),
        (0, Timing(12, 3600), None),
        (0, Timing(12, 1), None),
        (3600, Timing(12), "counted from 01:00:00"),
    ],
)
def test_times_that_count_from_a_timecode(start, timing, remark):
    lines, remarks = lines_of(timed(SAID, start=start), timing)
    assert lines == timed(SAID)
    assert [remark in each for each in remarks] == [True] * bool(remark)


def test_lines_after_the_end_are_counted():
    assert lines_of(timed(SAID, start=500), Timing(503))[1][0].startswith("has 2 of its 4 lines after")


@pytest.mark.parametrize(
    ("texts", "is_speech"),
    [
        (["It is 21 to 19.", "Now 22 to 19.", "23 to 20 after 45 minutes.", "24 to 20.", "25 to 21."], True),
        ([f"{n} to 19." for n in range(9)], True),
        (["Call 555 0100 200.", "Or 555 0100 300.", "Room 4, 5 or 6.", "1, 2, 3, go!"], True),
        (
            [
                f"FrameCnt: {n}, DiffTime: 33ms\n[iso: 100] [color_md: default] [latitude: -4.{n}]"
                for n in range(4)
            ],
            False,
        ),
        ([f"$GPRMC,12351{n},A,4807.038,N,01131.000,E*6{'ABCDEF'[n]}" for n in range(6)], False),
        ([f"{40 + n} km/h" for n in range(30)], False),
    ],
)
def test_readings_are_told_from_speech_with_numbers(texts, is_speech):
    lines, remarks = lines_of(timed(texts, 1), Timing(60))
    assert (bool(lines), not remarks) == (is_speech, is_speech)


@pytest.mark.parametrize(
    ("file", "owner"),
    [
        *(
            (f"talk{rest}", "talk.mp4")
            for rest in (".srt", ".pt-BR.forced.vtt", ".mp4.ass", ".en.0.srt", ".draft.srt")
        ),
        *(
            (f"talk{rest}", "talk.mp4")
            for rest in (".English - SDH.srt", "_en.srt", "-ger.sbv", " (Spanish).srt", "_en_US.vtt")
        ),
        ("Talk.SRT", "talk.mp4"),
        ("talk.final.srt", "talk.final.mp4"),
        ("DJI_1.SRT", "DJI_1.MP4"),
        (unicodedata.normalize("NFD", "café.srt"), "café.mp4"),
        *(
            (name, None)
            for name in (
                "talk.2.srt",
                "talk_2.en.srt",
                "talk_old.srt",
                "talking.srt",
                "._talk.srt",
                "DJI_10.SRT",
            )
        ),
    ],
)
def test_which_video_a_file_belongs_to(tmp_path, file, owner):
    for name in ("talk.mp4", "talk.final.mp4", "DJI_1.MP4", "café.mp4", file):
        (tmp_path / name).touch()
    assert list(subtitle_files(tmp_path)) == ([owner] if owner else [])


def test_what_is_left_out_is_said_once(cli, video, colours, tmp_path):
    (film := tmp_path / "films" / "film.mp4").parent.mkdir()
    film.write_bytes(video.read_bytes())
    subtitle(film.with_suffix(".srt"), *((n, n + 1, f"ISO 100 GPS (8.{n}412, 47.3{n}55)") for n in range(9)))
    subtitle(film.with_name("film_take2.srt"), *CUES)
    film.with_suffix(".en.srt").write_text("a shopping list")
    film.with_suffix(".de.vtt").write_bytes(bytes(range(256)))
    film.with_suffix(".sup").write_bytes(b"PG")
    for command in [("find", film, "ISO 100 GPS", "--json")] * 2 + [("index", film.parent)]:
        outcome = cli(*command)
        assert '"said": "' not in outcome.out
        assert [outcome.err.count(each) for each in ("camera telemetry", "film_take2.srt")] == [1, 1]
        assert outcome.err.count("These subtitles are not searched") == 3
