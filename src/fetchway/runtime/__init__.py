"""Plumbing that knows nothing of the product: threads, semaphores, TLS, optional extras, lazy loading."""
