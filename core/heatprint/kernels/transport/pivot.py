"""The exchange of one of a tree's arcs for another.

The new arc closes a cycle, which is listed in `scratch` with the new arc at the middle: the
source's way up runs to the left, and the sink's to the right. Its arcs gain and lose flow in turn.
"""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import add_where, choose, toggle
from heatprint.kernels.transport.tree import Int, Tree, is_below, word_of

_END = np.uint32(2**32 - 1)


@leaf
def pivot(
    tree: Tree, source: Int, sink: Int, sources: Int, potential: np.ndarray, reduced_cost: Int
) -> tuple[Int, Int]:
    """Send all that can be sent along a new arc, which takes the number of the one that runs dry.

    Returns the ends of that one. Of the tree's two kinds of potential, the given one is kept true.
    """
    left, right = np.uint32(source), np.uint32(sources + sink)
    first, last = _list_cycle(tree, left, right)
    dry = _driest(tree, first, last)
    source_moves = is_below(tree, left, dry)
    change = choose(source_moves, -reduced_cost, reduced_cost)
    for start in range(0, len(tree.parent), 32):
        add_where(potential, start, tree.below[word_of(start, dry)], change)
    _send(tree, first, last, dry)
    _rehang(tree, choose(source_moves, left, right), choose(source_moves, right, left), dry)
    old_ends = tree.ends[0, dry], tree.ends[1, dry]
    tree.ends[0, dry], tree.ends[1, dry] = source, sink
    return old_ends


@leaf
def _list_cycle(tree: Tree, source: Int, sink: Int) -> tuple[Int, Int]:
    """Returns the places of its first arc and its last."""
    left, right, cycle = source, sink, tree.scratch
    middle = len(tree.parent)
    first = last = np.int64(middle)
    for step in range(1, middle):  # from both ends at once, since each step waits for a load
        cycle[np.uint64(middle - step)] = left_arc = tree.arc[left]
        cycle[np.uint64(middle + step)] = right_arc = tree.arc[right]
        left, right = tree.parent[left], tree.parent[right]
        on_left, on_right = ~is_below(tree, sink, left_arc), ~is_below(tree, source, right_arc)
        first, last = first - on_left, last + on_right
        if not (on_left | on_right):
            break
    return first, last


@leaf
def _driest(tree: Tree, first: Int, last: Int) -> Int:
    """Of the arcs that would lose flow, the one that has least."""
    cycle, place = tree.scratch, first + (not _loses(tree, first))
    cycle[last + 1] = cycle[last + 2] = _END  # a counted loop gets unrolled, and mispredicts more
    least, dry = np.int64(2**62), _END
    while cycle[np.uint64(place)] != _END:
        arc = cycle[np.uint64(place)]
        least, dry = min(least, tree.flows[arc]), choose(tree.flows[arc] < least, arc, dry)
        place += 2
    return dry


@leaf
def _send(tree: Tree, first: Int, last: Int, dry: Int) -> None:
    """Move the dry arc's flow around the cycle, and the nodes below it to the other side."""
    cycle = tree.scratch
    middle = spare = len(tree.parent)
    cycle[middle] = dry  # listed twice, it ends as it began: with just what the new arc needs
    flow = choose(_loses(tree, first), -tree.flows[dry], tree.flows[dry])
    for page in tree.below:
        toggle(page, spare, spare)
        toggle(page, spare, dry)
        for place in range(first, last, 2):
            arc, next_arc = cycle[np.uint64(place)], cycle[np.uint64(place + 1)]
            tree.flows[arc] += flow
            tree.flows[next_arc] -= flow
            toggle(page, arc, spare)
            toggle(page, next_arc, spare)
        flow = 0  # once is enough


@leaf
def _loses(tree: Tree, place: Int) -> bool:
    return bool((place - len(tree.parent)) % 2)


@leaf
def _rehang(tree: Tree, node: Int, parent: Int, dry: Int) -> None:
    """Hang the node under its new parent, and reverse the stem from it up to the dry arc."""
    arc = dry
    while True:
        tree.arc[node], arc = arc, tree.arc[node]
        tree.parent[node], parent, node = parent, node, tree.parent[node]
        if arc == dry:
            return
