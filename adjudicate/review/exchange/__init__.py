"""Labels on their way between copies of a store."""
