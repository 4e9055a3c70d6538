"""Models, outside services and the plumbing that every package shares: errors, text files and child processes."""
