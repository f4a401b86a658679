"""The functions that SQL's own syntax and `Column`'s operators stand for. Importing them registers them."""

from pyrite.planner.operators import access, arithmetic, logic
