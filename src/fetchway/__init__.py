"""The search and fetch layer for LLM agents."""
