"""Timed text, said or shown, and where it matches a query by its words or its meaning."""
