"""Builds the content model from pages with reference text. Not part of the installed package."""
