"""Frames and text to vectors."""

from momentfinder.features.encoder import Encoder, EncoderSettings
from momentfinder.features.features import Features

__all__ = ["Encoder", "EncoderSettings", "Features"]
