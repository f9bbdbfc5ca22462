"""Alembic revisions, one for each change to the tables of a release."""
