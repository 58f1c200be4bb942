"""Figures for each frame of an episode, computed with geometry that is independent of the solver's."""
