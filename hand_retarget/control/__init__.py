"""Moving a robot through somebody else's driver, under this package's safety rules."""
