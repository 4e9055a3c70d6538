"""Goals for robots that share a workspace, and work in rounds."""
