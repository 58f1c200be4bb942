"""The commands that retarget, show and examine poses."""
