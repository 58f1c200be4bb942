"""Which processes each launch file starts.

`ros2` runs on the system's Python, not the nodes', so only the standard library, PyYAML and `launch` are imported here.
"""
