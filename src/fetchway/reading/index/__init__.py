"""Searching many pages by section: what is indexed, how it is scored, and what a hit shows."""
