"""Lineage as a picture."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from pyrite.engine.dataset import Shuffle
from pyrite.model.censor import Censor
from pyrite.model.tree import deep_stack
from pyrite.planner import plans as p
from pyrite.planner.explain import node_text
from pyrite.planner.reporting import plan_secrets
from pyrite.rdd.context import SparkContext
from pyrite.rdd.describing import compiler_notes
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame
from pyrite.ui import graphs, templating


def of_rdd(rdd: RDD[Any]) -> str:
    """A box for each dataset. A dashed arrow is a shuffle."""
    censor, notes = _censor(rdd.ctx), compiler_notes(rdd)
    nodes: dict[Hashable, graphs.Node] = {}
    for dataset in sorted(rdd._dataset.ancestors(), key=lambda dataset: -dataset.id):
        title, _, steps = dataset.describe().partition(" ")
        level = rdd.ctx._cached.get(dataset)
        lines = [rdd.name() if dataset is rdd._dataset else None, steps, notes.get(dataset.id), level and f"{level}"]
        nodes[dataset.id] = graphs.Node(
            f"{title} · {dataset.num_partitions:,} partition{'s' * (dataset.num_partitions != 1)}",
            graphs.wrapped(censor.text(line) for line in lines if line),
            [dependency.parent.id for dependency in dataset.dependencies],
            "cached" if level else "plain",
            wide_inputs=[each.parent.id for each in dataset.dependencies if isinstance(each, Shuffle)],
        )
    return _picture(nodes, censor)


def of_frame(frame: DataFrame) -> str:
    """A box for each operator of the optimised plan."""
    censor = _censor(frame.sparkSession.sparkContext)
    nodes: dict[Hashable, graphs.Node] = {}
    with deep_stack():
        plan = frame._plan if frame.isStreaming else frame.sparkSession._optimized(frame._plan)
        secrets = plan_secrets(plan)
        for node in (plan.child if isinstance(plan, p.Staged) else plan).walk():
            title, _, details = secrets.hide(node_text(node)).partition(" ")
            kind = "python" if isinstance(node, p.MapBatches) else "cached" if "InMemory" in details else "plain"
            inputs = [id(below) for below in [*node.children, *(subquery.plan for subquery in node.subqueries)]]
            title = "Python, in the workers" if kind == "python" else title
            nodes[id(node)] = graphs.Node(title, graphs.wrapped([censor.text(details)]), inputs, kind)
    return _picture(nodes, censor)


def _censor(context: SparkContext) -> Censor:
    censor = Censor()
    censor.learn(context._engine.settings())
    return censor


def _picture(nodes: dict[Hashable, graphs.Node], censor: Censor) -> str:
    return templating.standalone(censor.text).get_template("graph.svg").render(graph=graphs.lay_out(nodes))
