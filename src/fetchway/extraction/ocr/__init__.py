"""Scanned pages and images, read by the `tesseract` program."""
