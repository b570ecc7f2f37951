"""The ways to get a page. A fetcher only downloads, and only with a permit from the gates."""
