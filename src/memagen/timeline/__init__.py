"""A session as a stream of NDJSON lines, and what reads such a stream."""
