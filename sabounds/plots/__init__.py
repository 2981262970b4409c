"""Pictures. Each function draws on `ax`, or on a new figure, and returns the Matplotlib axes.

Coordinates are decimal logarithms, labelled as powers of ten, so that 10^6000 fits.
"""

from sabounds.plots._landscape import landscape
from sabounds.plots._paths import paths
from sabounds.plots._samples import samples
from sabounds.plots._stages import stages
from sabounds.plots._tails import tails

__all__ = ["landscape", "paths", "samples", "stages", "tails"]
