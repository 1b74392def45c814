"""The `prviz` command."""
