"""The app's panes and lists."""
