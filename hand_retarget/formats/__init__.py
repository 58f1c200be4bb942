"""The files that the package reads and writes. docs/cli.md describes them."""
