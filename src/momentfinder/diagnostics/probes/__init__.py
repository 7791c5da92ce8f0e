"""A way into each grounder: to read its frozen visual features, and to answer from altered ones."""

from importlib import import_module

from momentfinder.diagnostics.probes.base import Probe
from momentfinder.grounders.base import Grounder

__all__ = ["Probe", "probe_of"]


def probe_of(grounder: Grounder) -> Probe:
    kind = type(grounder).__module__.split(".")[2]  # momentfinder.grounders.KIND; only that one is imported
    probe: Probe = getattr(import_module(f"{__name__}.{kind}"), f"{kind.title()}Probe")(grounder)
    return probe
