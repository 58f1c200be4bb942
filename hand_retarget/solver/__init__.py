"""Inverse kinematics by Levenberg-Marquardt, written as kernels that compile for the CPU and for CUDA."""
