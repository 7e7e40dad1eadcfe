"""One module per format, behind one streaming interface. Formats are told apart by content."""
