"""A room as tools for MCP clients. Only `sdk` imports the SDK."""
