"""Robot models: descriptions read from files, kinematics, collision geometry and the anatomy of a hand."""
