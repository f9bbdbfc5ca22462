"""The loop, the prompt, the context window and sessions."""
