"""Measure an episode and decide whether it is fit for a training set. Nothing here repairs anything.

`measures/` computes figures for each frame, `gates/` turns them into passes and failures, and `reports/` writes the
results. `run.py` does all three for a file.
"""
