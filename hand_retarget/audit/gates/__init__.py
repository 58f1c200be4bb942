"""The gates: the checks that an episode must pass. `GATE_FILES` in `measurements.py` lists the files that are run."""
