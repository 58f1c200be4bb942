"""The `Episode`: the one form of a motion, which every reader returns and every writer takes. It touches no file."""
