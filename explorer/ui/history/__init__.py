"""The screen of `explore history`."""
