"""Providers and the router."""
