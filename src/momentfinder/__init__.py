"""Find when a sentence happens in a video."""
