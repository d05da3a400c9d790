"""The Log pane."""
