"""Reads logs into an on-disk index."""
