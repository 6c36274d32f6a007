"""Keeping the best few of many scores.

A heap is an array of keys with the least in front, and starts out full of EMPTY. A key holds a score that is not
negative and an item, and the lower item wins a tie.
"""

import numpy as np

from penchant.domain.arrays import Floats, Indices, Offsets
from penchant.linalg.compiled import kernel

EMPTY = -1
_LAST_ITEM = 2**31 - 1


@kernel
def offer(heap: Offsets, score: np.float32, item: int) -> np.float32:
    """Keep the item if it is among the best so far. Return a score that no better item is below."""
    key = np.int64(np.float32(abs(score)).view(np.int32)) << 32 | (_LAST_ITEM - item)
    if key > heap[0]:
        _replace_least(heap, len(heap), key)
    return np.int32(max(heap[0], 0) >> 32).view(np.float32)


@kernel
def drain(heap: Offsets, items: Indices, scores: Floats) -> int:
    """Write out the heap, best first, and return how many items it held."""
    held = 0
    for place in range(len(heap) - 1, -1, -1):
        key = heap[0]
        if key != EMPTY:
            items[place], scores[place] = _LAST_ITEM - (key & _LAST_ITEM), np.int32(key >> 32).view(np.float32)
            held += 1
        _replace_least(heap, place, heap[place])
    return held


@kernel
def _replace_least(heap: Offsets, size: int, key: np.int64) -> None:
    at, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = key
