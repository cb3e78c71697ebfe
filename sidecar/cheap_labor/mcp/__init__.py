"""The MCP door: the guard's tools and the ChatGPT bridge."""
