"""The recorder, and the subscriptions whose messages it writes to a bag."""
