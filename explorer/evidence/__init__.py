"""What a failure's text shows: mismatches, traces and compared values. Knows no runner."""
