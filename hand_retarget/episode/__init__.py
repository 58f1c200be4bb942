"""The `Episode`: the one form of a recording, a motion or a demonstration. Nothing here touches a file."""
