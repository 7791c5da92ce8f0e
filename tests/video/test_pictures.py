"""A picture, searched or cut, is the one that a player shows."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc

from momentfinder.video.clips import cut_clip
from momentfinder.video.pictures import filter_graph
from momentfinder.video.reader import Video


def save(path, frames, codec="libx264", options=None, start=0, **settings):
    with av.open(str(path), "w") as output:
        first = frames[0]
        options = options or ({"crf": "5", "bf": "0", "preset": "ultrafast"} if codec == "libx264" else {})
        stream = output.add_stream(codec, 25, options, width=first.width, height=first.height)
        for name, value in {"pix_fmt": "yuv420p", **settings}.items():
            setattr(stream.codec_context, name, value)
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base = start + index, Fraction(1, 25)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def grey(levels):
    return av.VideoFrame.from_ndarray(np.dstack([levels] * 3).astype(np.uint8))


def clip_pictures(path, start=0):
    video, target = Video(path), path.with_name("clip.mp4")
    cut_clip(video, (start, video.scan().duration), target)
    clip = Video(target)
    return [clip.picture(frame, clip.size).astype(int) for frame in clip.frames()]


@pytest.mark.parametrize(
    ("size", "matrix"),
    [((1280, 720), Colorspace.ITU709), ((720, 1280), Colorspace.ITU709), ((720, 576), Colorspace.ITU601)],
)
def test_a_matrix_that_is_not_named_follows_from_the_size(size, matrix, tmp_path):
    green = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), (40, 180, 60), np.uint8))
    stored = green.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range="MPEG")
    assert clip_pictures(save(tmp_path / "a.mp4", [stored] * 2))[0][9, 9] == pytest.approx(
        [40, 180, 60], abs=4
    )


@pytest.mark.parametrize(("transfer", "white"), [(ColorTrc.ARIB_STD_B67, 0.75), (ColorTrc.SMPTE2084, 0.58)])
def test_hdr_highlights_stay_apart_and_paper_stays_white(transfer, white, tmp_path):
    signal = np.array([*np.linspace(0.1, white + 0.25, 10), white])
    planes = np.full((3, 16, 16 * len(signal)), 512, np.uint16)
    planes[0] = (64 + 876 * signal).repeat(16)
    frame = av.VideoFrame(16 * len(signal), 16, "yuv444p16le")
    for plane, values in zip(frame.planes, planes, strict=True):
        plane.update(values << 6)
    tags = {"color_trc": transfer, "color_primaries": ColorPrimaries.BT2020, "colorspace": 9}
    path = save(tmp_path / "hdr.mp4", [frame] * 2, pix_fmt="yuv420p10le", **tags)
    *steps, paper = clip_pictures(path)[0][8, 8::16, 1]
    assert np.diff(steps).min() > 0
    assert 215 < paper < 240


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.mov", "png", "rgba"), ("a.mov", "prores_ks", "yuva444p10le"), ("a.webm", "libvpx-vp9", "yuva420p")],
)
def test_what_is_transparent_is_not_seen(name, codec, pixels, tmp_path):
    overlay = np.full((32, 96, 4), 250, np.uint8)
    overlay[..., 3] = np.repeat([0, 128, 255], 32)
    path = save(tmp_path / name, [av.VideoFrame.from_ndarray(overlay, "rgba")] * 2, codec, pix_fmt=pixels)
    assert clip_pictures(path)[0][16, 16::32, 0] == pytest.approx([0, 125, 250], abs=6)


@pytest.mark.parametrize("top_first", [True, False])
def test_each_field_of_interlaced_video_is_a_frame_without_combs(top_first, tmp_path):
    fields = [np.tile(np.roll(np.arange(160) < 30, 8 * step), (64, 1)) * 255 for step in range(12)]
    earlier_rows = np.arange(64)[:, None] % 2 != top_first
    frames = [grey(np.where(earlier_rows, *fields[step : step + 2])) for step in range(0, 12, 2)]
    marker = filter_graph(frames[0], "setfield", "tff" if top_first else "bff")
    frames = [marker.vpush(frame) or marker.vpull() for frame in frames]
    options = {"crf": "5", "flags": "+ildct"}
    pictures = clip_pictures(save(tmp_path / "tv.ts", frames, options=options))
    assert [(picture[32, :, 0] > 128).argmax() for picture in pictures] == list(range(0, 96, 8))
    assert max(np.abs(np.diff(picture[4:-4], axis=0)).mean() for picture in pictures) < 2


@pytest.mark.parametrize(("size", "aspect"), [((128, 96), Fraction(4, 3)), ((96, 128), Fraction(1))])
def test_a_disc_stays_round_when_the_shape_changes(size, aspect, tmp_path):
    def part(name, width, height, aspect, start):
        y, x = np.mgrid[:height, :width]
        disc = grey(255 * (np.hypot((x - width / 2) * float(aspect), y - height / 2) < 30))
        return save(tmp_path / name, [disc] * 25, start=start, sample_aspect_ratio=aspect).read_bytes()

    path = tmp_path / "changing.ts"
    path.write_bytes(part("1.ts", 128, 96, Fraction(1), 0) + part("2.ts", *size, aspect, 25))
    for picture in clip_pictures(path):
        rows, columns = np.nonzero(picture[..., 0] > 128)
        assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)
    assert clip_pictures(path, 1)[0].shape[:2] == pytest.approx((size[1], float(size[0] * aspect)), abs=2)


def test_a_border_that_the_container_hides_stays_hidden(tmp_path):
    path = save(tmp_path / "a.mov", [grey(np.pad(np.full((32, 48), 255), ((8, 24), (32, 16))))] * 2)
    data = bytearray(path.read_bytes())
    aperture, at = struct.pack(">I4s8i", 40, b"clap", 48, 1, 32, 1, 8, 1, -8, 1), data.rindex(b"moov")
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        at = data.index(box, at)
        data[at - 4 : at] = (int.from_bytes(data[at - 4 : at]) + len(aperture)).to_bytes(4)
    at = data.index(b"avcC", at) - 4
    path.write_bytes(data[:at] + aperture + data[at:])
    [picture, _] = clip_pictures(path)
    assert (picture.shape, Video(path).size) == ((32, 48, 3), (48, 32))
    assert picture.min() > 240


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
def test_the_grey_picture_is_the_coloured_ones_brightness(pix_fmt, tmp_path):
    levels = np.add.outer(2 * np.arange(36), 3 * np.arange(50))  # its rows are padded in memory
    video = Video(save(tmp_path / "a.mp4", [grey(levels)] * 2, pix_fmt=pix_fmt))
    assert video.picture(next(video.frames()), video.size, grey=True) == pytest.approx(levels, abs=18)
