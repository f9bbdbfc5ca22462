"""Messages, events, errors, configuration and the Protocols that rooms share."""
