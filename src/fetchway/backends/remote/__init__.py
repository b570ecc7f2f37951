"""Serves calls by sending them to a `fetchway serve`."""
