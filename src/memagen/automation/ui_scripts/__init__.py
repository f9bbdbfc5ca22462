"""UI scripts: a line language for an added app, checked before it runs, stored and replayed."""
