"""The repair proxy: OpenAI's Chat Completions in front of any model, with its tool calls made native."""
