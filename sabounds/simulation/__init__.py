"""The simulator: many independent paths of an algorithm, reproducible from a seed."""

from sabounds.simulation.batch import Batch
from sabounds.simulation.cluster import dask_executor
from sabounds.simulation.operator import Operator
from sabounds.simulation.result import Simulation
from sabounds.simulation.run import simulate

__all__ = ["Batch", "Operator", "Simulation", "dask_executor", "simulate"]
