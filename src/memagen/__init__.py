"""Memagen: an agent runtime for your own machine and your own model."""

__version__ = "0.1.0"
