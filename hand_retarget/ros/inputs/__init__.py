"""The topics that bring an operator's poses, clutch and settings to a node."""
