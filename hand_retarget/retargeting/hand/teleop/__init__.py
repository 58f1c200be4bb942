"""The `teleop` mode, which follows what the operator means at any hand size."""
