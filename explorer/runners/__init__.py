"""Test runners, one module or folder each: which tests ran, and which text belongs to each failure."""
