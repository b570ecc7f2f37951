"""The command line, MCP and HTTP. They only translate."""
