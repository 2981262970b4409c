"""The simulator: many independent paths of an algorithm, reproducible from a seed."""

from sabounds.simulation.batch import Batch, seconds_per_path_step
from sabounds.simulation.cluster import dask_executor
from sabounds.simulation.operator import Operator
from sabounds.simulation.result import Simulation
from sabounds.simulation.run import simulate

__all__ = ["Batch", "Operator", "Simulation", "dask_executor", "seconds_per_path_step", "simulate"]
