"""Dividing a parcel's requests into parts, each of which is one Ray task."""

import math

# A part is lost with its node, and shows as progress only when it is whole.
LARGEST = 64
# A CPU's share is cut no finer than this, since each part costs a process and a copy of the headers.
FINEST = 16


def divide(groups: list[int], cpus: int) -> list[range]:
    """Splits the positions of the requests, where `groups` has the lengths of the runs that share a prefix.

    The parts come in waves of one for each CPU. A wave takes half of what is left, so that the parts begin large and
    the CPUs finish together. A group is split only if it is larger than a part, because every node that gets some of
    it must compile its prefix.
    """
    total = sum(groups)
    smallest = math.ceil(total / (FINEST * cpus))
    parts: list[range] = []
    start = end = size = 0

    def cut(at: int) -> None:
        nonlocal start, size
        if at > start:
            parts.append(range(start, at))
        start = at
        if len(parts) % cpus == 0:
            size = min(LARGEST, max(smallest, math.ceil((total - start) / (2 * cpus))))

    cut(0)
    for group in groups:
        if end + group - start > size:
            cut(end)
        end += group
        while end - start > size:
            cut(start + size)
    cut(end)
    return parts
