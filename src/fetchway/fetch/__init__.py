"""From a URL to a page. Start at `pipeline`."""
