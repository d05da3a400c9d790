"""Data files as tables, and the parameters of test names."""
