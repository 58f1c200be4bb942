"""Human and robot hands side by side in the browser."""
