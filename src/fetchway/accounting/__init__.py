"""What was asked and what it cost: the call log and the usage report."""
