from pyrite.graphframes.lib.aggregate_messages import AggregateMessages
from pyrite.graphframes.lib.pregel import Pregel

__all__ = ["AggregateMessages", "Pregel"]
