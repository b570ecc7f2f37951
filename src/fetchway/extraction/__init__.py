"""Bytes to Markdown. Nothing heavy is imported here, so the gateway can read `VERSION` for free."""

# Raise this whenever the output changes: stored pages are then extracted again.
VERSION: int = 9
