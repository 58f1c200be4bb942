"""The topics and services of a robot that is driven."""
