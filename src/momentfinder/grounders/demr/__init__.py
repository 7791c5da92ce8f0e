"""DEMR: a small network on frozen features, with evidential uncertainty on every boundary."""

from momentfinder.grounders.demr.config import Config
from momentfinder.grounders.demr.grounder import Demr
from momentfinder.grounders.demr.making import build, load

__all__ = ["Config", "Demr", "build", "load"]
