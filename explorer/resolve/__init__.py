"""Turns the events of logs into the rows of the index: builds, attempts, verdicts and retries."""
