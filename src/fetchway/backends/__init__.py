"""Where calls are served. Every surface sends each of its calls to one `Backend`."""
