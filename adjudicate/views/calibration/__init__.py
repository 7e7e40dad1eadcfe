"""What `calibrate` finds, in words."""
