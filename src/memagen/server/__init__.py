"""The network doors."""
