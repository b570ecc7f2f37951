"""What an operator does to a store: look into the cache, purge it, manage keys, and move it."""
