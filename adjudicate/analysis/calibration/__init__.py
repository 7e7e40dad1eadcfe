"""Graders scored against labels."""
