"""Events that repeat, on four more videos than `scenes` has.

Two are of `wide`, model-labelled from a frame a second. Two are the clips of `falls` played one after
another, a video for each person, with the dataset's own times.
"""

from dataclasses import replace

from benchmarks.footage import join_videos, labelled_set
from momentfinder.base.files import cache_folder
from momentfinder.video.reader import Video

WIDE = {
    "traffic_camera": {
        "a lorry": ((0.8, 3.5), (12.8, 15.6), (18, 20.2), (22, 23)),
        "a lorry comes towards the camera": ((1, 3.5), (12.8, 15.6)),
        "a red car": ((3, 4), (7, 10), (20.8, 22)),
    },
    "aboda-video4": {
        "a man": ((9.3, 22.7), (28.3, 39)),
        "the pavement is empty": ((0, 9.3), (22.7, 28.3)),
        "a man comes into view": ((9.3, 11.3), (28.3, 30.3)),
        "a man walks away from the camera": ((9.5, 12.5), (28.5, 39)),
    },
}
# Each person's clips in order, and the queries that are labelled in every clip that shows them.
JOINED = {
    "s2": ("fall-12 adl-23 fall-13 fall-14", ("a person falls", "a person is standing")),
    "s3": (
        "fall-15 adl-15 fall-16 adl-07 adl-18 fall-19 adl-19 fall-01 adl-20 fall-20",
        ("a person falls", "a person is sitting on the bed"),
    ),
}


def repeating_examples(data):
    """Each with its video's path."""
    labels, folders = labelled_set(data, "wide")
    for vid, queries in WIDE.items():
        host = next(example for example in labels if example.vid == vid)
        for query, windows in queries.items():
            yield replace(host, query=query, windows=windows), folders.source(host)
    labels, folders = labelled_set(data, "falls")
    for person, (names, queries) in JOINED.items():
        clips = [[e for e in labels if e.vid == f"gmdcsa24-{person}-{name}"] for name in names.split()]
        paths = [folders.source(clip[0]) for clip in clips]
        joined = cache_folder() / f"falls-{person}.mp4"
        joined.unlink(missing_ok=True)
        first = Video(paths[0])
        starts = join_videos(joined, paths, first.size_of(next(first.frames())), 5)
        for query in queries:
            windows = tuple(
                (start + window[0], start + window[1])
                for start, clip in zip(starts, clips, strict=False)
                for example in clip
                if example.query.startswith(query)
                for window in example.windows
            )
            yield replace(clips[0][0], vid=person, duration=starts[-1], query=query, windows=windows), joined
