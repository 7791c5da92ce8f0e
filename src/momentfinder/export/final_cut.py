"""Final Cut Pro 7 XML, which Premiere Pro and DaVinci Resolve import."""

from collections.abc import Sequence
from typing import Any

from opentimelineio.adapters import write_to_string
from opentimelineio.opentime import RationalTime, TimeRange

from momentfinder.export.media import Media
from momentfinder.export.selects import Cut
from momentfinder.export.timeline import timeline_of


def write(cuts: Sequence[Cut], title: str) -> str:
    cuts = [Cut(cut.select, cut.media.at_broadcast_rate()) for cut in cuts]  # the adapter takes no other
    timeline, first = timeline_of(cuts, title, sound_tracks=2), cuts[0].media
    timeline.metadata["fcp_xml"] = _header(first, video={"format": _picture(first)})
    for channel, track in enumerate(timeline.tracks):
        for place, (item, cut) in enumerate(zip(track, cuts, strict=True), 1):
            if item.visible():  # not a gap
                _describe(item, cut, channel, place + channel * len(cuts))
    return str(write_to_string(timeline, "fcp_xml"))


def _describe(clip: Any, cut: Cut, channel: int, number: int) -> None:
    media = cut.media
    # Here markers count from the file's first frame, and the adapter does not move them.
    [marker] = clip.markers
    first = RationalTime(cut.frames.start, float(media.rate))
    marker.marked_range = TimeRange(first, marker.marked_range.duration)
    marker.metadata["fcp_xml"] = {"comment": marker.comment}
    # Without a number of its own, a clip that equals another is written as a mere reference to it.
    clip.metadata["fcp_xml"] = {"@id": f"clipitem-{number}"}
    if channel:
        clip.metadata["fcp_xml"]["sourcetrack"] = {"mediatype": "audio", "trackindex": channel}
    sound = {"audio": {"channelcount": media.channels}} if media.channels else {}
    clip.media_reference.metadata["fcp_xml"] = _header(media, video=_picture(media), **sound)


def _header(media: Media, **streams: object) -> dict[str, Any]:
    return {"timecode": {"displayformat": "DF" if media.timecode.drop_frame else "NDF"}, "media": streams}


def _picture(media: Media) -> dict[str, Any]:
    rate = {"timebase": media.timecode.base, "ntsc": "TRUE" if media.rate.denominator > 1 else "FALSE"}
    shape = {"width": media.size[0], "height": media.size[1], "pixelaspectratio": "square"}
    return {"samplecharacteristics": {**shape, "rate": rate}}
