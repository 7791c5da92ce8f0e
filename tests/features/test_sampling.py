from fractions import Fraction

import av
import numpy as np
import pytest

from momentfinder.features import EncoderSettings
from momentfinder.features.sampling import sample_pieces
from momentfinder.video.reader import Video
from momentfinder.video.writer import write_video
from tests.stand_in import COLOURS, colour_of, colour_video


def samples_of(path, first=0, length=32):
    pieces = sample_pieces(Video(path), (8, 8), first, length, thinned=True)
    return [(colour_of(sample.picture), sample.start) for piece in pieces for sample in piece.samples]


@pytest.mark.parametrize("rate", [Fraction(24000, 1001), 60])
@pytest.mark.parametrize("layout", ["bframes=0", "bframes=3:b-adapt=0:scenecut=0"])
def test_a_cut_is_placed_on_its_frame_even_one_that_is_not_decoded(rate, layout, colours, tmp_path):
    cuts = [round(second * rate) + second for second in range(1, 9)]
    with av.open(str(tmp_path / "edit.mp4"), "w") as output:
        stream = output.add_stream("libx264", rate, {"x264-params": layout}, width=48, height=32)
        for index in range(round(10 * rate)):
            shade = COLOURS[("red", "blue")[np.searchsorted(cuts, index, "right") % 2]]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 48, 3), shade, np.uint8))))
        output.mux(stream.encode(None))
    features = colours(EncoderSettings(runtime="fast")).features(tmp_path / "edit.mp4")
    assert features.edges[features.cuts > 0.1] == pytest.approx([float(cut / rate) for cut in cuts], abs=1e-5)


@pytest.mark.parametrize("start", [0, 0.12, 0.36, 1.2, 1.48, 1.52, 1.88, 2.2, 3.6, 3.72])
def test_a_brief_scene_has_a_cell_of_its_own_wherever_it_falls(start, colours, tmp_path):
    path = colour_video(
        tmp_path / "a.mp4", ("grey", start), ("red", 0.28), ("grey", 4 - start - 0.28), fps=25
    )
    features, samples = colours().features(path), samples_of(path)
    [cell] = [index for index, (colour, _) in enumerate(samples) if colour == "red"]
    assert np.diff(features.edges).min() > 0
    if 0.2 <= start <= 3.5:
        assert features.edges[cell : cell + 2] == pytest.approx([start, start + 0.28])
    assert samples_of(path, 2, length=1) == samples[-len(samples_of(path, 2)) :]


def test_a_brief_scene_is_found(cli, colours, tmp_path):
    path = colour_video(tmp_path / "a.mp4", ("grey", 3.6), ("yellow", 0.8), ("grey", 3.6), fps=25)
    outcome = cli("find", path, "yellow", "--json", "--top", 1)
    assert outcome.code == 0
    assert '"start": 3.6, "end": 4.4' in outcome.out


def stripes(shift):
    return np.dstack([np.tile((np.arange(96) + shift) // 16 % 2 * 255, (32, 1))] * 3).astype(np.uint8)


@pytest.mark.parametrize(
    ("fps", "draw"),
    [
        (25, lambda index: stripes(3 * index)),
        (24, lambda index: stripes(8 * ((index + 3) // 12))),
        (25, lambda index: np.full((32, 96, 3), 250 if index % 25 in (0, 1) else 60, np.uint8)),
        (3, lambda index: np.full((32, 96, 3), COLOURS["red" if index % 3 == 0 else "blue"], np.uint8)),
    ],
    ids=["motion", "two pictures a second", "flashes", "slides"],
)
def test_what_is_no_brief_scene_costs_no_more_samples(fps, draw, tmp_path):
    write_video(tmp_path / "a.mp4", map(draw, range(5 * fps)), fps)
    assert len(samples_of(tmp_path / "a.mp4")) == 5
