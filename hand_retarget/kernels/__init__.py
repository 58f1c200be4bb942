"""How code is compiled with Numba, and the vector arithmetic that compiled code uses."""
