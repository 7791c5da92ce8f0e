"""Grounding without training: how well each second matches a sentence, and the spans that follow."""
