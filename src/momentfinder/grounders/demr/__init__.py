"""DEMR: a small network on frozen features, with evidential uncertainty on every boundary."""

from momentfinder.grounders.demr.build import build, load, stored_config
from momentfinder.grounders.demr.config import DemrConfig as Config
from momentfinder.grounders.demr.grounder import Demr

__all__ = ["Config", "Demr", "build", "load", "stored_config"]
