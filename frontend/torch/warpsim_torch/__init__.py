"""Runs PyTorch's operators on the simulated GPU where their kernels have no PTX. docs/pytorch.md has the outline."""
