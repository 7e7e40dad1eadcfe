"""What follows from the labels: summary, rates, audit, comparison and calibration."""
