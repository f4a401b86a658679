"""The Python half of the R package: it moves tables between the two, and runs R closures in the workers."""

from pyrite.r.closures import dapply, gapply, lapply
from pyrite.r.tables import from_r, to_r
