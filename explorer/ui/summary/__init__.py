"""The Summary pane."""
