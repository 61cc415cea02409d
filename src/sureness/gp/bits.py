"""Run logical programs on Boolean rows, 64 rows to a machine word."""

from typing import Any

import numpy as np

from sureness._core.rows import Array, FloatArray, IntArray
from sureness.gp import primitives as op
from sureness.gp.lanes import entry, step

WORD = 64
_ONE = np.uint64(1)


def pack(flags: Array) -> Array:
    """Pack each line of a 2-D array of truth values into words, its first value lowest."""
    lines, count = flags.shape
    octets = np.zeros((lines, -(-count // WORD) * 8), dtype=np.uint8)
    octets[:, : -(-count // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view("<u8")


@step
def count_ones(word: Any) -> int:
    # LLVM knows this loop, and replaces it with one instruction.
    ones = 0
    while word:
        word &= word - _ONE
        ones += 1
    return ones


@step
def _run_word(program: Array, columns: Array, word: int, stack: Array) -> Any:
    top = -1
    for position in range(len(program)):
        code = program[position].code
        if code == op.VARIABLE:
            top += 1
            stack[top] = columns[program[position].column, word]
        elif code == op.NOT:
            stack[top] = ~stack[top]
        elif code == op.IF:
            top -= 2
            stack[top] = (stack[top] & stack[top + 1]) | (~stack[top] & stack[top + 2])
        else:
            top -= 1
            x, y = stack[top], stack[top + 1]
            stack[top] = x & y if code == op.AND else x | y if code == op.OR else x ^ y
    return stack[0]


@entry
def score_logic(
    programs: Array,
    sizes: IntArray,
    columns: Array,
    members: Array,
    balanced: bool,
    watched: IntArray,
    stack: Array,
    wrong: Array,
    errors: FloatArray,
    case_errors: FloatArray,
) -> None:
    """Do what `score_programs` does. `members` has the packed rows of class 0, and of class 1."""
    words = columns.shape[1]
    negatives = positives = 0
    for word in range(words):
        negatives += count_ones(members[0, word])
        positives += count_ones(members[1, word])
    for slot in range(len(sizes)):
        false_alarms = misses = 0
        for word in range(words):
            wrong[word] = _run_word(programs[slot, : sizes[slot]], columns, word, stack)
            wrong[word] ^= members[1, word]
            false_alarms += count_ones(wrong[word] & members[0, word])
            misses += count_ones(wrong[word] & members[1, word])
        if balanced and negatives > 0 and positives > 0:
            errors[slot] = (false_alarms / negatives + misses / positives) / 2
        else:
            errors[slot] = (false_alarms + misses) / (negatives + positives)
        for place in range(len(watched)):
            row = watched[place]
            case_errors[slot, place] = (wrong[row // WORD] >> np.uint64(row % WORD)) & _ONE
