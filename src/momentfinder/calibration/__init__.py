"""Turning any grounder's scores into probabilities and checked ranges. It sees arrays only."""
