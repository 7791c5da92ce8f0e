"""Uncertainty against the top moment's error (DEMR's Figure 6), and what an evidential head adds to that."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from momentfinder.papers.diagnostics.answers import EPISTEMIC, SCORE_DOUBT, axis_label, in_words
from momentfinder.papers.diagnostics.charts import binned_scatter
from momentfinder.papers.diagnostics.finding import Finding, NotApplicable
from momentfinder.papers.diagnostics.setup import Setup
from momentfinder.papers.diagnostics.statistics import correlation, correlation_lead, shown, verdict

LENGTH = "moment's length"  # the blind measure: longer moments have larger errors anyway


def analyse(setup: Setup) -> Finding:
    answers = setup.answers
    if np.isnan(answers.errors).all():
        raise NotApplicable("None of the model's answers was readable, so there are no errors to analyse.")
    doubts = answers.doubts | {LENGTH: np.diff(answers.spans)[:, 0]}
    ranks = {name: correlation(values, answers.errors, answers.videos) for name, values in doubts.items()}
    misses = {name: correlation(values, 1 - answers.ious, answers.videos) for name, values in doubts.items()}
    numbers: dict[str, Any] = {"with_boundary_error": ranks, "with_one_minus_iou": misses}
    more: list[Callable[[Axes], None]] = []
    if answers.main_doubt == EPISTEMIC:
        from momentfinder.papers.diagnostics.analyses.evidence import evidential_panels  # imports torch

        facts, more = evidential_panels(setup)
        numbers |= facts

    main = ranks[answers.main_doubt]
    claim = verdict(main, "rises with", "falls with", "does not clearly rise with")
    lead = correlation_lead(doubts[answers.main_doubt], doubts[LENGTH], answers.errors, answers.videos)
    summary = (
        f"The model's {in_words(answers.main_doubt)} {claim} its boundary error: on {main.n:,} queries, "
        f"Spearman's correlation is {shown(main, '.2f')}, which is "
        f"{verdict(lead, 'better', 'worse', 'not clearly better')} than that of the moment's length alone, "
        f"{shown(ranks[LENGTH], '.2f')}."
    )

    def draw(canvas: Figure) -> None:
        rows = canvas.subfigures(1 + bool(more), squeeze=False)[:, 0]
        for axes, (name, values) in zip(rows[0].subplots(1, len(doubts)), doubts.items(), strict=True):
            binned_scatter(axes, answers.errors, values, logarithmic=name != SCORE_DOUBT)
            axes.set(title=f"rho = {shown(ranks[name], '.2f')}", ylabel=axis_label(name))
        rows[0].supxlabel("The top moment's boundary error (s). Lines join the medians of 5 bins.", size=10)
        for place, panel in enumerate(more, 1):
            panel(rows[1].add_subplot(1, len(more), place))

    return Finding(summary, numbers | {"lead_over_length": lead}, draw, (13, 7) if more else (10, 3.6))
