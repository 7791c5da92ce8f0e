"""Whether calibrated answers keep their promises, on like footage and on other footage.

    python -m benchmarks.trust DATA WORK [--demr MODEL]

MODEL is a `demr-small` run on `charades_clip`; it is calibrated here on that set's val split.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import momentfinder
from benchmarks.footage import absent_set, join_videos, labelled_set, moved_into
from momentfinder.datasets import read_annotations
from momentfinder.metrics.report import report
from momentfinder.pipeline.calibrate import calibrate, paired_with_other_videos
from momentfinder.pipeline.predict import predictions
from momentfinder.pipeline.source_folders import SourceFolders
from momentfinder.video.reader import Video


def show(title, model, labels, absent, folders, asked=None):
    """`asked` are the same queries as put to the model; intervals still resample the original videos."""
    examples = [replace(example, qid=number) for number, example in enumerate([*labels, *absent])]
    answers = predictions(model, asked or examples, folders)
    if asked:
        examples = [replace(moved, vid=own.vid) for moved, own in zip(asked, examples, strict=True)]
    print(f"\n{title}")
    for name, figure in report(replace(labels, examples=tuple(examples)), answers).items():
        spec = f".{figure.decimals}f"
        print(f"  {name:32} {figure.estimate:{spec}}  n={figure.estimate.n}  blind {figure.blind:{spec}}")


def default_model(data, work):
    model = momentfinder.load()
    for name in ("web_test", "actions", "charades_sample"):
        labels, folders = labelled_set(data, name)
        absent = paired_with_other_videos(labels) if name == "charades_sample" else absent_set(data, name)
        show(name, model, labels, absent, folders)

    (labels, folders), absent = labelled_set(data, "web_test"), absent_set(data, "web_test")
    paths = {example.vid: folders.source(example) for example in labels}
    *starts, duration = join_videos(work / "joined.mp4", paths.values(), Video(paths[labels[0].vid]).size, 3)
    # Other sets' queries, since `web_test`'s own absent ones may describe its other videos.
    foreign = labelled_set(data, "web_val")[0][::2]
    absent = [replace(own, query=other.query) for own, other in zip(absent, foreign, strict=True)]
    asked = moved_into([*labels, *absent], "joined", dict(zip(paths, starts, strict=True)), duration)
    show(f"web_test joined into {duration:.0f} s", model, labels, absent, SourceFolders(work), asked)


def demr(data, name):
    folder = data / "charades_clip"
    folders = SourceFolders(features=[folder / "features"])
    with TemporaryDirectory() as out:
        calibrate(read_annotations(folder / "val.jsonl"), folders, Path(out), name)
        model = momentfinder.load(out)
    for split in ("test_iid", "test_ood"):
        labels = read_annotations(folder / f"{split}.jsonl")
        show(f"demr-small on {split}", model, labels, paired_with_other_videos(labels), folders)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--demr", metavar="MODEL", help="measure this model instead of the default")
    arguments = parser.parse_args()
    if arguments.demr:
        demr(arguments.data, arguments.demr)
    else:
        default_model(arguments.data, arguments.work)


if __name__ == "__main__":
    main()
