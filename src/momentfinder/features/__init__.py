"""Frames and text to vectors."""

from momentfinder.features.encoder import Encoder, EncoderSettings
from momentfinder.features.extraction import Features

__all__ = ["Encoder", "EncoderSettings", "Features"]
