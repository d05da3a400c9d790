"""Printers that write what test runners write, and the invented project that the sample logs describe."""
