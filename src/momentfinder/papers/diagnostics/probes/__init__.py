"""A probe reads a model's frozen visual features, and makes the model answer from altered ones."""

from momentfinder.papers.diagnostics.probes.base import Probe
from momentfinder.papers.diagnostics.probes.default import DefaultProbe
from momentfinder.search.grounding import Grounder
from momentfinder.search.span_model import SpanModel

__all__ = ["Probe", "probe_of"]


def probe_of(grounder: Grounder | SpanModel) -> Probe:
    if isinstance(grounder, SpanModel):
        return DefaultProbe(grounder)
    from momentfinder.papers.demr import Demr
    from momentfinder.papers.diagnostics.probes.demr import DemrProbe  # these import torch
    from momentfinder.papers.diagnostics.probes.evident import EvidentProbe
    from momentfinder.papers.evident.grounder import EvidentGrounder

    if isinstance(grounder, Demr):
        return DemrProbe(grounder)
    assert isinstance(grounder, EvidentGrounder)
    return EvidentProbe(grounder)
