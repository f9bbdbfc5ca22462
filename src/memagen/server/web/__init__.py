"""The web UI: a page, and the API under /api/ that it stands on."""
