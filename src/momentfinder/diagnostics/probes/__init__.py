"""A way into each grounder: to read its frozen visual features, and to answer from altered ones."""

from momentfinder.diagnostics.probes.base import FeatureProbe, Probe
from momentfinder.grounders.base import Grounder
from momentfinder.grounders.default import DefaultGrounder

__all__ = ["Probe", "probe_of"]


def probe_of(grounder: Grounder) -> Probe:
    if isinstance(grounder, DefaultGrounder):
        return FeatureProbe(grounder)
    from momentfinder.diagnostics.probes.demr import DemrProbe  # these import torch
    from momentfinder.diagnostics.probes.evident import EvidentProbe
    from momentfinder.grounders.demr import Demr
    from momentfinder.grounders.evident.grounder import EvidentGrounder

    if isinstance(grounder, Demr):
        return DemrProbe(grounder)
    assert isinstance(grounder, EvidentGrounder)
    return EvidentProbe(grounder)
