"""A way into each grounder: to read its frozen visual features, and to answer from altered ones."""

from importlib import import_module

from momentfinder.diagnostics.probes.base import Probe
from momentfinder.grounders.base import Grounder
from momentfinder.pipeline.shortlist import Shortlisted

__all__ = ["Probe", "probe_of"]


def probe_of(grounder: Grounder) -> Probe:
    """Without any shortlist, which would answer in part for the model under study."""
    bare = grounder.placer if isinstance(grounder, Shortlisted) else grounder
    kind = type(bare).__module__.split(".")[2]  # momentfinder.grounders.KIND; only that one is imported
    probe: Probe = getattr(import_module(f"{__name__}.{kind}"), f"{kind.title()}Probe")(bare)
    return probe
