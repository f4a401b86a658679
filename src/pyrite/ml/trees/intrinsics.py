"""Instructions of the processor that Numba doesn't offer."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

AHEAD = 16
"""How many rows ahead they are loaded. A node's rows are too far apart for the processor to foresee them."""
at = np.uintp
"""An index that can't be negative, which saves Numba a test."""


@intrinsic
def add_four(typing: Any, array: Any, row: Any, four: Any) -> Any:
    """`array[row] += four` for an array of four columns, as one vector instruction. Numba would use four."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 4)
        addend = ir.Constant(vector, ir.Undefined)
        for lane in range(4):
            addend = builder.insert_element(addend, builder.extract_value(args[2], lane), ir.IntType(32)(lane))
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [args[1]])
        builder.store(builder.fadd(builder.load(address, align=8), addend), address, align=8)

    return types.void(array, types.uintp, four), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(prefetch, [builder.bitcast(address, pointer), number(0), number(3), number(1)])

    return types.void(array, types.uintp), generate
