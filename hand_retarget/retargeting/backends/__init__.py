"""Running many hands at once, on the CPU or on a GPU."""
