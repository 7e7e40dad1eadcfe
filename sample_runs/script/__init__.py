"""Builds the sample runs: `python -m sample_runs.script [FOLDER]`."""
