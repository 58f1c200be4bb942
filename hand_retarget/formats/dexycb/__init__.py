"""The DexYCB data set: its own folders, whole or in part, or packed into one file."""
