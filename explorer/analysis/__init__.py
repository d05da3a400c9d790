"""What follows from the records: tolerances, findings, retries, differences and search."""
