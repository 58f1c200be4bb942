"""The nodes. Each converts messages, calls the library and publishes."""
