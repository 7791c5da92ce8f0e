"""The tables of the shortcut study, from the scores of its runs.

python -m benchmarks.shortcut.report [SCORES]
"""

from itertools import combinations
from pathlib import Path
from typing import Annotated

from typer import Argument

from benchmarks.demr_sweep import print_table, run
from benchmarks.seeds import over_seeds_and_videos
from momentfinder.base.files import read_json

RECORDED = Path(__file__).with_name("scores")  # of the runs that the docs report
WARM = "warm"  # the model that every arm starts from
NAMES = {WARM: "Before tuning", "lora": "LoRA", "adapter": "Adapter alone", "evident": "EVIDENT"}
IN_DOMAIN, MISLED, ADAPTER_OFF = "right still marked", "wrong still marked", "adapter off"
CONDITIONS = {  # the set, and the still that carries the mark
    IN_DOMAIN: ("web_test", "right"),
    MISLED: ("web_test", "wrong"),
    "wrong still faintly marked": ("web_test", "faint"),  # in case the full mark fools every arm every time
    "no mark": ("web_test", "none"),
    "actions": ("actions", "none"),
    ADAPTER_OFF: ("web_test", "right"),
}


def read_scores(folder):
    """{(arm, condition, measure): {(seed, video, qid): percent}}"""
    scores = {}
    for path in sorted(folder.glob("*.json")):
        arm, seed = path.stem.split("-")
        for condition, columns in read_json(path).items():
            for measure in ("iou", "on_mark"):
                rows = zip(columns["video"], columns["qid"], columns[measure], strict=True)
                own = scores.setdefault((arm, condition, measure), {})
                own |= {(seed, video, qid): 100 * value for video, qid, value in rows}
    return scores


def minus(ours, theirs):
    """On the answers that both have given."""
    return {key: value - theirs[key] for key, value in ours.items() if key in theirs}


def cell(values, sign=""):
    return f"{over_seeds_and_videos(values):{sign}.1f}" if values else ""


def report(folder: Annotated[Path, Argument()] = RECORDED):
    scores = read_scores(folder)
    arms = [arm for arm in NAMES if any(key[0] == arm for key in scores)]
    columns = {f"mIoU, {name}": (name, "iou") for name in CONDITIONS if name != ADAPTER_OFF}
    columns["% on the marked wrong still"] = (MISLED, "on_mark")

    def of(arm, condition, measure="iou"):
        return scores.get((arm, condition, measure), {})

    rows = [{"": NAMES[arm], **{n: cell(of(arm, *key)) for n, key in columns.items()}} for arm in arms]
    for rival, arm in combinations([arm for arm in arms if arm != WARM], 2):
        leads = {name: cell(minus(of(arm, *key), of(rival, *key)), "+") for name, key in columns.items()}
        rows.append({"": f"{NAMES[arm]} minus {NAMES[rival]}", **leads})
    rows.append({"": "Answers", **{n: len(of(arms[-1], *key)) for n, key in columns.items()}})
    print_table(rows)
    print_table(
        [
            {
                "": NAMES[arm],
                "mIoU lost when the mark moves": cell(minus(of(arm, IN_DOMAIN), of(arm, MISLED))),
                "mIoU lost without the adapter": cell(minus(of(arm, IN_DOMAIN), of(arm, ADAPTER_OFF))),
            }
            for arm in arms
        ]
    )


if __name__ == "__main__":
    run(report)
