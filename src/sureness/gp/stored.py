"""A formula's JSON form, and the checks that make a stranger's file safe to run.

Kernels check no bounds, so nothing reaches them that hasn't passed here. Nodes are a flat list in
postfix order, which needs no recursion however deep the formula is.
"""

from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np

from sureness._core.rows import Array
from sureness.gp import primitives as op
from sureness.gp.features import Feature

FORMATS = (1, 2)
MAX_BYTES = 10_000_000
# Linear scaling puts four nodes and two levels on top of the largest program.
MAX_NODES = op.MAX_SIZE + 4
MAX_LEVELS = op.MAX_DEPTH + 2

ClassName = str | bool | int | float

_FIELDS = {
    op.VARIABLE: ("feature",),
    op.CONSTANT: ("number",),
    op.CENTRED: ("feature", "number", "centre"),
    op.SCALED: ("feature", "number"),
    op.SHIFTED: ("feature", "number"),
    op.POWER: ("feature", "number"),
    op.RAISE: ("number",),
}


class Node(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    op: str
    feature: int | None = None
    number: float | None = None
    centre: float | None = None


class FormulaHeader(msgspec.Struct):
    """The keys that every format will have."""

    format: int
    kind: Literal["formula"]


class StoredFormula(FormulaHeader, omit_defaults=True, forbid_unknown_fields=True):
    features: tuple[Feature, ...]
    nodes: tuple[Node, ...]
    fallback: float
    classes: tuple[ClassName, ...] = ()
    cuts: tuple[float, ...] = ()


def format_of(program: Array) -> int:
    """Return the oldest format that has the program's functions: 2 adds "raise" and "ln"."""
    return 2 if (program["code"] > op.IF).any() else 1


def nodes_of(program: Array) -> tuple[Node, ...]:
    nodes = []
    for code, _, _, feature, number, centre in program.tolist():
        values = {"feature": feature, "number": number, "centre": centre}
        nodes.append(Node(op.NAMES[code], **{key: values[key] for key in _FIELDS.get(code, ())}))
    return tuple(nodes)


def parse(text: bytes) -> tuple[StoredFormula, Array]:
    """Return a checked formula and its program, or raise a ValueError that says what is wrong."""
    if len(text) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        version = msgspec.json.decode(text, type=FormulaHeader).format
        if version not in FORMATS:
            raise ValueError(f"it has format {version}, and this sureness reads formats 1 and 2")
        stored = msgspec.json.decode(text, type=StoredFormula)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
    if len(stored.cuts) != max(len(stored.classes) - 1, 0):
        raise ValueError("it needs one cut between each two classes")
    if len({isinstance(label, str) for label in stored.classes}) > 1:
        raise ValueError("its classes mix text and numbers")
    if any(low >= high for low, high in pairwise(stored.cuts)):
        raise ValueError("its cuts don't ascend")
    return stored, _program(stored.nodes, len(stored.features))


def _program(nodes: tuple[Node, ...], features: int) -> Array:
    if len(nodes) > MAX_NODES:
        raise ValueError(f"it has {len(nodes):,} nodes, and the limit is {MAX_NODES:,}")
    program = np.zeros(len(nodes), dtype=op.NODE)
    subtrees: list[tuple[int, int]] = []
    for position, node in enumerate(nodes):
        code = _code(node, position, features)
        if op.ARITY[code] > len(subtrees):
            raise ValueError(f"node {position} ({node.op}) lacks an argument")
        arguments = [subtrees.pop() for _ in range(op.ARITY[code])]
        height = max((height + 1 for height, _ in arguments), default=0)
        if height > MAX_LEVELS:
            raise ValueError(f"it is deeper than the limit of {MAX_LEVELS} levels")
        subtrees.append((height, 1 + sum(length for _, length in arguments)))
        program[position] = (
            code,
            *subtrees[-1],
            node.feature or 0,
            node.number or 0,
            node.centre or 0,
        )
    if len(subtrees) != 1:
        raise ValueError(f"its nodes make {len(subtrees):,} expressions instead of one")
    return program


def _code(node: Node, position: int, features: int) -> int:
    if node.op not in op.CODES:
        raise ValueError(f"node {position} has the unknown op {node.op[:40]!r}")
    code = op.CODES[node.op]
    needed = _FIELDS.get(code, ())
    if needed != tuple(key for key in _FIELDS[op.CENTRED] if getattr(node, key) is not None):
        raise ValueError(f"node {position} ({node.op}) takes {', '.join(needed) or 'only op'}")
    if node.feature is not None and not 0 <= node.feature < features:
        raise ValueError(f"node {position} reads feature {node.feature}, but there are {features}")
    return code
