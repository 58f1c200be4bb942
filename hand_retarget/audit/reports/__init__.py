"""An audit's pages, plots and video."""
