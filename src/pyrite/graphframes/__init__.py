"""The Python API of GraphFrames, which programs import as `graphframes`."""

from pyrite.graphframes.graphframe import GraphFrame

__all__ = ["GraphFrame"]
__version__ = "0.12.3"
