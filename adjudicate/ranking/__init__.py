"""Suggestions, groups and the hunt."""
