"""Search and fetch providers, one file each: build a request, read a reply, state a price."""
