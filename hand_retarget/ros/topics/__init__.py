"""The parts of nodes that each serve one group of topics."""
