"""The Trace pane."""
