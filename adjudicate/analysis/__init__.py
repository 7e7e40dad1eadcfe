"""Figures, with no wording."""
