"""Arms: a wrist target that follows the operator's, and inverse kinematics that follows the target."""
