"""Test runners: which tests ran, and which text belongs to each failure."""
