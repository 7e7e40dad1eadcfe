"""What a report holds."""
