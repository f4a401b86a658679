"""Data as blocks of NumPy arrays, for the libraries that pass over it many times."""

from pyrite.arrays.blocks import Blocks, PerBlock, Place, added

__all__ = ["Blocks", "PerBlock", "Place", "added"]
