"""Levenberg-Marquardt on a kinematic tree, as kernels that compile for the CPU and for CUDA."""
