"""From episodes to a data set that a policy can be trained on."""
