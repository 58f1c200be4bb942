"""What RViz draws: the robot's description and TF, and markers for the human hand."""
