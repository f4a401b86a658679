"""The columns that `GraphFrame.aggregateMessages` offers."""

from pyrite.graph.columns import DST, EDGE, SRC
from pyrite.sql import functions as F

MSG = "MSG"


class AggregateMessages:
    src = F.col(SRC)
    dst = F.col(DST)
    edge = F.col(EDGE)
    msg = F.col(MSG)
