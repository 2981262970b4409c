"""Simulation set against bounds: verdicts, calibration and rare events. None of it is proof."""
