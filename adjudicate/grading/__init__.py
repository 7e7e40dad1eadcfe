"""Checks, judges and commands, and running them over a run."""
