"""Whole sites: discovery, map, crawl and site search."""
