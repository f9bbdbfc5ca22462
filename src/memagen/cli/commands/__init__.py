"""A module for each command or command group, which holds it as `command`."""
