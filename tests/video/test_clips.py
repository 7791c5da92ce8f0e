import unicodedata
from fractions import Fraction

import av
import numpy as np
import pytest

from momentfinder.video.clips import cut_clip, save_clip
from momentfinder.video.reader import Video
from tests.stand_in import colour_of, colour_video
from tests.video import awkward


def clip_of(path, span):
    cut_clip(Video(path), span, path.with_name("clip.mp4"))
    return Video(path.with_name("clip.mp4"))


@pytest.mark.parametrize("name", awkward.WAYS)
def test_a_clip_holds_the_event_and_no_frame_beside_it(name, tmp_path):
    source = Video(awkward.WAYS[name](tmp_path / name))
    shown = [(frame.time, colour_of(source.picture(frame, (8, 8)))) for frame in source.frames()]
    start, end = (next(time for time, colour in shown if colour == wanted) for wanted in ("green", "blue"))
    clip = clip_of(source.path, (round(start, 3), round(end, 3)))
    pictures = [clip.picture(frame, clip.size) for frame in clip.frames()]
    assert list(map(colour_of, pictures)) == ["green"] * max(
        [colour for _, colour in shown].count("green"), 3
    )
    assert clip.scan().duration == pytest.approx(end - start, abs=0.002)
    assert (clip.size, next(clip.frames()).raw.rotation) == ((96, 64), 0)
    assert colour_of(pictures[0][:12, :20]) == "white"


def test_a_fractional_rate_does_not_drift(tmp_path):
    clip = clip_of(awkward.write(tmp_path / "film.mp4", fps=Fraction(24000, 1001)), (0, 8.008))
    assert clip.scan().times == pytest.approx(np.arange(192) * 1001 / 24000, abs=1e-5)


@pytest.mark.parametrize(("name", "offset"), [("a.mp4", 0), ("a.mkv", 0), ("a.ts", 500)])
def test_sound_stays_in_step(name, offset, tmp_path):
    clip = clip_of(awkward.write(tmp_path / name, sound=(0, 8), offset=offset), (1.5, 6))
    with av.open(str(clip.path)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    loud = np.flatnonzero(np.abs(samples) > 0.1)[[0, -1]] / awkward.RATE
    green = [frame.time for frame in clip.frames() if colour_of(clip.picture(frame, (8, 8))) == "green"]
    assert loud == pytest.approx([green[0], green[0] + 3], abs=0.03)
    assert len(samples) / awkward.RATE == pytest.approx(4.5, abs=0.05)


@pytest.mark.parametrize("query", ["../../etc/x", "犬" * 500, "?*", "CON"])
def test_clips_stay_in_their_folder_and_replace_nothing(query, tmp_path):
    video = Video(awkward.write(tmp_path / "a.mp4"))
    saved = {save_clip([(video, (2, 3))], tmp_path / "clips", query, 1) for _ in range(2)}
    assert len(saved) == 2
    assert set((tmp_path / "clips").iterdir()) == saved


def test_an_interrupted_clip_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    video = Video(awkward.write(tmp_path / "a.mp4"))
    monkeypatch.setattr("momentfinder.video.writer.Film.finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cut_clip(video, (0, 8), tmp_path / "clip.mp4")
    assert list(tmp_path.iterdir()) == [video.path]


@pytest.mark.parametrize("query", ["रंगीन पट्टियाँ", "แถบสีที่หน้าจอ", "كَتَبَ", "می\u200cشود", "cafe\u0301 犬"])
def test_a_name_keeps_its_words_whole_in_any_script(query, tmp_path):
    video = Video(colour_video(tmp_path / f"{'ที่' * 27}.mp4", ("red", 1)))
    words = unicodedata.normalize("NFC", query).replace(" ", "-")
    assert save_clip([(video, (0, 1))], tmp_path, f"{query}!", 1).name == f"{words}_1_{'ที่' * 11}_0-00-00.mp4"
