"""What is measured of an episode, frame by frame."""
