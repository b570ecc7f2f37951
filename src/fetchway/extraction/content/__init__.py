"""Chooses the blocks that are a page's content: a small trained model, and the rules around it."""
