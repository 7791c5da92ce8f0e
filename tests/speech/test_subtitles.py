import av
import pytest

from momentfinder.speech.subtitles import read_subtitles, subtitle_files
from tests.speech.conftest import subtitle
from tests.stand_in import colour_video

CUES = [(1, 3.5, r"{\i1}Where{\i0} is the café,\Nmy friend?"), (10, 12, "猫が好き & 1 < 2")]
LINES = [(1, 3.5, "Where is the café, my friend?"), (10, 12, "猫が好き & 1 < 2")]


def subtitle_passages(video, files):
    transcript, warnings = read_subtitles(video, files)
    return transcript.passages, warnings


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return colour_video(tmp_path_factory.mktemp("film") / "film.mp4", ("grey", 13))


@pytest.mark.parametrize("extension", ["srt", "vtt", "ass"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_beside_the_video(video, tmp_path, extension, encoding):
    file = subtitle(tmp_path / f"film.{extension}", *CUES)
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert subtitle_passages(video, [file]) == (LINES, [])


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
    assert subtitle_passages(target, []) == (LINES[:1], [])


def test_which_video_a_file_belongs_to(tmp_path):
    videos = ["talk.mp4", "talk.final.mp4", "DJI_1.MP4"]
    others = [
        "talk.srt",
        "talk.pt-BR.forced.vtt",
        "talk.mp4.ass",
        "talk.final.srt",
        "talk.2.srt",
        "DJI_1.SRT",
    ]
    for name in (*videos, *others, "._talk.srt", "talking.srt"):
        (tmp_path / name).touch()
    assert {video: [file.name for file in files] for video, files in subtitle_files(tmp_path).items()} == {
        "talk.mp4": ["talk.mp4.ass", "talk.pt-BR.forced.vtt", "talk.srt"],
        "talk.final.mp4": ["talk.final.srt"],
        "DJI_1.MP4": ["DJI_1.SRT"],
    }


def test_rolling_captions_are_read_once(video, tmp_path):
    (file := tmp_path / "film.vtt").write_text(
        "WEBVTT\n\n00:01.000 --> 00:03.000 align:start\nso<00:00:01.500><c> today</c>\n\n"
        "00:03.000 --> 00:03.010\nso today\n\n00:03.010 --> 00:05.000\nso today\n<v Ann>fish &amp; chips\n"
    )
    passages, _ = subtitle_passages(video, [file])
    assert passages == [(1, 3.01, "so today"), (1, 5, "so today fish & chips"), (3.01, 5, "fish & chips")]


def test_what_is_not_speech_is_left_out_and_said(cli, video, colours, tmp_path):
    film = tmp_path / "film.mp4"
    film.write_bytes(video.read_bytes())
    subtitle(tmp_path / "film.srt", *((n, n + 1, f"ISO 100 GPS (8.{n}412, 47.3{n}55)") for n in range(9)))
    (tmp_path / "film.en.srt").write_text("a shopping list")
    (tmp_path / "film.de.vtt").write_bytes(bytes(range(256)))
    outcome = cli("find", film, "ISO 100 GPS", "--json")
    assert '"said": "' not in outcome.out
    assert "camera's readings" in outcome.err
    assert outcome.err.count("These subtitles are not searched") == 2
