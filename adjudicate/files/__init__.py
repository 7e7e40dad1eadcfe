"""Bytes to rows and back: text, JSON, CSV, archives and limits. Knows no harness."""
