from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context

import numpy as np
import pytest

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.files import cache_folder
from momentfinder.features import EncoderSettings
from momentfinder.features.extraction import PIECE_SECONDS
from momentfinder.features.sampling import sample_pieces
from momentfinder.features.thinning import thin
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video
from tests.stand_in import ColourEncoder, colour_video
from tests.video import awkward

STORY = ("red", 31.75), ("green", 32.5), ("blue", 5.75), ("red", 30)


@pytest.fixture
def video(tmp_path):
    return colour_video(tmp_path / "story.mp4", *STORY)


def assert_same(one, other):
    for name in ("vectors", "edges", "cuts"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_cells_last_a_second_and_snap_to_cuts(colours, video):
    features = colours().features(video)
    expected = np.arange(101.0)
    expected[[32, 64]] = 31.75, 64.25
    np.testing.assert_array_equal(features.edges, expected)
    assert np.flatnonzero(features.cuts > 0.1).tolist() == [32, 64, 70]


@pytest.mark.parametrize(
    "seconds", [0.5, 1, 1.5, 1.75, PIECE_SECONDS, PIECE_SECONDS + 0.5, PIECE_SECONDS + 0.75]
)
@pytest.mark.parametrize("runtime", ["exact", "fast"])
def test_any_length_is_covered(seconds, runtime, colours, tmp_path):
    features = colours(EncoderSettings(runtime=runtime)).features(
        colour_video(tmp_path / "a.mp4", ("red", seconds))
    )
    assert (features.edges[0], features.duration) == (0, seconds)
    assert len(features.vectors) == len(features.edges) - 1
    assert np.diff(features.edges).min() > 0


@pytest.mark.parametrize("name", ["plain.mp4", "held-stills.mkv", "joined.ts", "variable-rate.mp4"])
def test_the_fast_path_keeps_the_boundaries(name, colours, tmp_path):
    features = colours(EncoderSettings(runtime="fast")).features(awkward.WAYS[name](tmp_path / name))
    assert features.edges[features.cuts > 0.1] == pytest.approx([2, 5], abs=0.17)


def test_the_cache_follows_content_encoder_and_runtime(colours, video):
    first = colours().features(video)
    assert_same(colours().features(video.rename(video.with_name("moved.mp4"))), first)
    assert colours.frames_encoded == 100
    for settings in (EncoderSettings(name="a/b", runtime="exact"), EncoderSettings(runtime="fast")):
        before = colours.frames_encoded
        colours(settings).features(video.with_name("moved.mp4"))
        assert colours.frames_encoded > before
    assert colours().features(colour_video(video.with_name("moved.mp4"), ("red", 3))).duration == 3


@pytest.mark.parametrize("pieces_done", [1, 2, 3])
def test_an_interrupted_run_goes_on(pieces_done, colours, video, monkeypatch, tmp_path):
    class Interrupted(colours):
        def frames(self, samples):
            if colours.frames_encoded == pieces_done * PIECE_SECONDS:
                raise KeyboardInterrupt
            return super().frames(samples)

    with pytest.raises(KeyboardInterrupt):
        Interrupted().features(video)
    resumed = colours().features(video)
    assert colours.frames_encoded == 100
    assert len(list(cache_folder().glob("features/*/*"))) == 1
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path / "other"))
    assert_same(resumed, colours().features(video))


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-99], lambda b: b[:5000] + b"xx" + b[5002:]])
def test_a_damaged_entry_is_rebuilt(damage, colours, video):
    first = colours().features(video)
    for entry in cache_folder().rglob("*.npz"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert_same(colours().features(video), first)
    assert colours.frames_encoded == 200


@pytest.mark.slow
def test_two_processes_share_the_cache(colours, video):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        one, other = pool.map(ColourEncoder().features, [video, video])
    assert_same(one, other)
    assert_same(colours().features(video), one)
    assert colours.frames_encoded == 0


def test_a_full_disk_is_named_and_leaves_nothing(colours, video, monkeypatch):
    def fill(path, **_):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", fill)
    with pytest.raises(MomentFinderError, match=r"cache.*No space left.*MOMENTFINDER_CACHE"):
        colours().features(video)
    assert not [path for path in cache_folder().rglob("*") if path.is_file()]


def test_stills_are_encoded_once_but_a_small_brief_event_is_seen(colours, tmp_path):
    pictures = np.full((120, 96, 96, 3), 128, np.uint8)
    pictures[40:44, 10:18, 10:18] = 255
    write_video(tmp_path / "still.mp4", pictures, 4)
    seen = []

    class Watching(colours):
        def images(self, pictures):
            seen.extend(picture.max() > 160 for picture in pictures)
            return super().images(pictures)

    assert len(Watching(EncoderSettings(runtime="fast")).features(tmp_path / "still.mp4").vectors) == 30
    assert seen == [False, True, False]


def test_damage_in_the_middle_warns_on_cache_hits_too(colours, tmp_path):
    path = awkward.write(tmp_path / "a.mp4", options={"g": "1"})
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    path.write_bytes(data)
    for _ in range(2):
        assert "a.mp4 is damaged after 0:00:0" in colours().features(path).warnings[0]


@pytest.mark.parametrize("pieces_done", [0, 2])
def test_a_video_that_changes_while_it_is_read_is_not_stored_as_it_was(pieces_done, colours, tmp_path):
    def recording(name, colour):
        times = [Fraction(second) for second in range(5 * PIECE_SECONDS)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(awkward, "colour_at", lambda _: colour)
            path = awkward.write(tmp_path / name, fps=1, times=times, container_options={"muxrate": "50000"})
        return path.read_bytes()

    green, red, path = recording("green.ts", "green"), recording("red.ts", "red"), tmp_path / "a.ts"

    class Overwritten(colours):
        def frames(self, samples):
            if colours.frames_encoded == pieces_done * PIECE_SECONDS:
                with path.open("r+b") as file:
                    file.write(red)
            return super().frames(samples)

    path.write_bytes(green)
    with pytest.raises(VideoError, match=r"a\.ts changed while it was read"):
        Overwritten().features(path)
    path.write_bytes(green)
    assert len(np.unique(colours().features(path).vectors, axis=0)) == 1


def test_nan_is_never_stored_and_never_trusted(colours, video):
    class Broken(colours):
        def images(self, pictures):
            return super().images(pictures) * np.nan

    with pytest.raises(MomentFinderError, match="NaN"):
        Broken().features(video)
    assert not list(cache_folder().glob("features/*/*"))
    first = colours().features(video)
    [entry] = cache_folder().glob("features/*/*")
    np.savez(entry, **dict(np.load(entry)) | {"vectors": first.vectors * np.nan})
    assert_same(colours().features(video), first)


def test_a_small_moving_thing_before_a_still_camera_is_never_skipped(colours, tmp_path):
    pictures = np.full((9, 96, 96, 3), 128, np.uint8)
    for second in range(1, 8):
        pictures[second, 40:46, 10 * second : 10 * second + 6] = 200
    write_video(tmp_path / "hand.mp4", pictures, 1)
    [piece] = sample_pieces(Video(tmp_path / "hand.mp4"), (16, 16), 0, PIECE_SECONDS, True)
    assert thin(piece.samples)[0] == list(range(9))
