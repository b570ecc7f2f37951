"""The server: the HTTP API, MCP over HTTP, routes for existing clients, metrics and the dashboard."""
