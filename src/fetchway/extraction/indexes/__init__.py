"""The files in which a site lists its pages, parsed into one form. They are untrusted, like any page."""
