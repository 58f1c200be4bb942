"""Bridges from trackers that have no ROS topic, or a layout of their own. Each gives `Sample`s in its own axes."""
