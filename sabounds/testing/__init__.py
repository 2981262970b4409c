"""Tests for your own implementation of an algorithm. See docs/testing-kit.md.

Names are imported on first use: pytest loads this package at every start, for its plugin.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
