"""The files that an audit writes: its pages, plots and video."""
