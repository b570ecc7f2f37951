"""The table of tools, from which every surface follows, and the tools as a model meets them."""
