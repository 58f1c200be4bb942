"""Loading an episode's models, and running a retargeter over it."""
