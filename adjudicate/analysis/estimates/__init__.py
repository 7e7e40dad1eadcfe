"""What follows from a sample and its labels."""
