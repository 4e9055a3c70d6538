"""The API for other systems, over HTTP and MCP. It is a client of the station, in a process of its own."""
