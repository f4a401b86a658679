"""Aggregate and window functions."""

from pyrite.sql.functions.aggregates.bitmaps import *
from pyrite.sql.functions.aggregates.choosing import *
from pyrite.sql.functions.aggregates.collecting import *
from pyrite.sql.functions.aggregates.moments import *
from pyrite.sql.functions.aggregates.percentiles import *
from pyrite.sql.functions.aggregates.ranking import *
from pyrite.sql.functions.aggregates.sketches import *
from pyrite.sql.functions.aggregates.totals import *
