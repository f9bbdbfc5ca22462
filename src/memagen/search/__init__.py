"""Text and vector ranking."""
