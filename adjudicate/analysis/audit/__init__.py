"""What to check before believing a run."""
