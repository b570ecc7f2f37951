"""Crawls and batches that a server runs in the background, and keeps in its store."""
