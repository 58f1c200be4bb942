"""The subscriptions that write topics to a bag."""
