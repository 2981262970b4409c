"""Certified stepsizes and sample sizes for stochastic approximation."""
