"""Arrays in files. They are read a block at a time and never whole, and compared into a `Mismatch`."""
