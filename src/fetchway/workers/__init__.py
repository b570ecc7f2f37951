"""Processes for the work that takes CPU time, so that it uses every core and stalls no other call."""
