"""Moments as a timeline that points at the original files, as a sheet, or as one video."""
