"""Reads logs into an on-disk index, and the index into a catalog."""
