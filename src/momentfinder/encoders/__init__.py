"""Frames and text to vectors."""

from momentfinder.encoders.encoder import Encoder, EncoderSettings
from momentfinder.encoders.track import Track

__all__ = ["Encoder", "EncoderSettings", "Track"]
