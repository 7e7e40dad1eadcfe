"""Reading order, intervals and estimates, as pure functions."""
