"""The gateway as a model meets it: two tool definitions, and answers in plain text."""
