"""Certified stepsizes and sample sizes for stochastic approximation.

Names are imported on first use, so that `import sabounds` and `sabounds --help` are instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
