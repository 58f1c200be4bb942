"""Add a grasp to a finished motion, or refine the one that it has."""
