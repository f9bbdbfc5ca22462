"""The API. Each module here has `register(api, web)`, and is found by that alone."""
