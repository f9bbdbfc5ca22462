"""OpenAPI 2.0, 3.0 and 3.1 descriptions, read leniently and followed exactly."""
