"""The `watchfloor` command, with a module for each subcommand."""
