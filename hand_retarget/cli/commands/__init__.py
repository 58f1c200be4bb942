"""Each command's options and help. A command imports its work when called, so that `--help` is quick."""
