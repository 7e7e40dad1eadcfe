"""Graders that work on a stored transcript: checks, a model judge, and the user's own command."""
