"""Pictures and videos, made with no display and no GPU."""
