"""Accuracy on queries with and without the source's common words (EVIDENT's Appendix B.1)."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.figure import Figure

from momentfinder.datasets import Example
from momentfinder.papers.diagnostics.answers import Mask
from momentfinder.papers.diagnostics.charts import accuracy_bars, caption
from momentfinder.papers.diagnostics.finding import Finding
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import Group, gap, group_accuracy, shown_gap, verdict
from momentfinder.papers.language.lemmas import content_lemmas

VOCABULARY_SIZE = 50
WORDS_DRAWN = 12


def common_lemmas(source: Sequence[Example]) -> list[str]:
    counts = Counter(lemma for example in source for lemma in content_lemmas(example.query))
    return sorted(counts, key=lambda lemma: (-counts[lemma], lemma))[:VOCABULARY_SIZE]


def is_seen(examples: Sequence[Example], vocabulary: Collection[str]) -> Mask:
    return np.array([any(lemma in vocabulary for lemma in content_lemmas(e.query)) for e in examples])


def equal_subsets(seen: Mask, draw: np.random.Generator) -> dict[str, Mask]:
    """All of the smaller group, and as many of the larger."""
    size, rows = min(seen.sum(), (~seen).sum()), np.arange(len(seen))
    groups = {"seen": seen, "unseen": ~seen}
    return {name: np.isin(rows, draw.permutation(rows[group])[:size]) for name, group in groups.items()}


def analyse(setup: Setup) -> Finding:
    vocabulary = common_lemmas(setup.source_queries)
    seen = is_seen(setup.queries, vocabulary)
    counts = {"seen": int(seen.sum()), "unseen": int((~seen).sum())}
    shared = Counter(w for e in setup.queries for w in sorted({*content_lemmas(e.query)} & {*vocabulary}))
    summary = (
        f"{counts['seen']:,} of {len(seen):,} queries contain one of the {len(vocabulary)} most common words "
        f"of --source (seen), and {counts['unseen']:,} contain none (unseen)."
    )
    groups: dict[str, Group] = {}
    numbers = {**counts, "vocabulary": vocabulary}
    if setup.folders and any(example.windows for example in setup.queries):
        answers = setup.answers
        subsets = equal_subsets(is_seen(answers.examples, vocabulary), setup.draw())
        if size := int(subsets["seen"].sum()):
            groups = {name: group_accuracy(answers, members) for name, members in subsets.items()}
            lead = gap(answers, *subsets.values())
            numbers |= {"accuracy": groups, "gap": lead}
            claim = verdict(lead["mIoU"], "lower accuracy", "raise accuracy", "make no clear difference")
            summary += f" Unseen words {claim}: on {size:,} queries of each kind, the mIoU of seen minus "
            summary += f"unseen is {shown_gap(lead['mIoU'])}."
        else:
            summary += " Accuracy cannot be compared, because one group has no answered query."

    def draw(canvas: Figure) -> None:
        split, words, *rest = canvas.subplots(1, 2 + bool(groups), width_ratios=[2, 3, 4][: 2 + bool(groups)])
        split.bar_label(split.bar(list(counts), list(counts.values()), color=["C0", "C1"]))
        split.set(title="Seen and unseen", ylabel="Queries")
        common = dict(shared.most_common(WORDS_DRAWN))
        words.barh(range(len(common)), list(common.values()), tick_label=[caption(w, 20) for w in common])
        words.set(title="Words shared with the source", xlabel="Queries", yinverted=True)
        for axes in rest:
            accuracy_bars(axes, groups, "Accuracy on groups of equal size")

    return Finding(summary, numbers, draw)
