"""The Mismatch pane: one cursor over a table, two arrays, a heat map and a histogram."""
