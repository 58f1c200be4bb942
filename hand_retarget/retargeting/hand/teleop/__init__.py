"""The `teleop` mode, which copies the operator's finger curls and pinches, whatever the size of their hand."""
