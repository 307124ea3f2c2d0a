"""The exchange of one of a tree's arcs for another.

The new arc closes a cycle, whose arcs lose and gain flow in turn. They are listed in `scratch`:
the losers at the even places, and the gainers at the odd ones.
"""

import numpy as np

from heatprint.kernels.jit import leaf
from heatprint.kernels.transport.branchless import add_where, choose
from heatprint.kernels.transport.tree import Tree, is_below, toggle_row
from heatprint.kernels.transport.workspace import SINK, SOURCE, Int

_FLOOD = np.int64(2**62)  # more than any flow


@leaf
def pivot(
    tree: Tree, source: Int, sink: Int, potential: np.ndarray, reduced_cost: Int
) -> tuple[Int, Int]:
    """Send all that can be sent along a new arc, which takes the number of the one that runs dry.

    Returns the ends of that one. The given potentials, rough or exact, are kept true.
    """
    left, right = np.uint32(source), np.uint32(tree.sources + sink)
    count, dry = _list_cycle(tree, left, right)
    source_moves = is_below(tree, left, dry)
    change = choose(source_moves, -reduced_cost, reduced_cost)
    for word in range((len(tree.nodes) + 31) // 32):
        add_where(potential, 32 * word, tree.below[np.uint64(dry * tree.row_words + word)], change)
    _send(tree, count, dry)
    _rehang(tree, choose(source_moves, left, right), choose(source_moves, right, left), dry)
    ends = tree.arcs[dry].ends
    old_ends = ends[SOURCE], ends[SINK]
    ends[SOURCE], ends[SINK] = source, sink
    return old_ends


@leaf
def _list_cycle(tree: Tree, source: Int, sink: Int) -> tuple[int, Int]:
    """Returns the number of losers, and the one that will run dry.

    It climbs from both ends at once, since each step waits for a load, and two steps at a time:
    over an arc that loses flow, and over one that gains.
    """
    left, right, losers, gainers = source, sink, 0, 0
    least, dry = _FLOOD, source
    while True:
        left, arc, on_left = _climb(tree, left, sink, 2 * losers)
        least, dry = _drier(tree, least, dry, arc, on_left)
        losers += on_left
        right, arc, on_right = _climb(tree, right, source, 2 * losers)
        least, dry = _drier(tree, least, dry, arc, on_right)
        losers += on_right
        left, arc, on_left = _climb(tree, left, sink, 2 * gainers + 1)
        gainers += on_left
        right, arc, on_right = _climb(tree, right, source, 2 * gainers + 1)
        gainers += on_right
        if not (on_left | on_right):
            return losers, dry


@leaf
def _climb(tree: Tree, node: Int, other_end: Int, place: int) -> tuple[Int, Int, Int]:
    """List the node's arc. Returns its parent, that arc, and whether it is on the cycle."""
    tree.scratch[np.uint64(place)] = arc = tree.nodes[node].arc
    return tree.nodes[node].parent, arc, ~is_below(tree, other_end, arc)


@leaf
def _drier(tree: Tree, least: Int, dry: Int, arc: Int, on_cycle: Int) -> tuple[Int, Int]:
    flow = choose(on_cycle, tree.arcs[arc].flow, _FLOOD)
    return choose(flow < least, flow, least), choose(flow < least, arc, dry)


@leaf
def _send(tree: Tree, losers: int, dry: Int) -> None:
    """Move the dry arc's flow around the cycle, and the nodes below it to the other side."""
    cycle, spare, flow = tree.scratch, len(tree.nodes), tree.arcs[dry].flow
    cycle[np.uint64(2 * losers - 1)] = dry  # as the last gainer, it gets what the new arc needs
    toggle_row(tree, spare, spare)
    toggle_row(tree, spare, dry)
    for k in range(losers):
        loser, gainer = cycle[2 * k], cycle[2 * k + 1]
        tree.arcs[loser].flow -= flow
        tree.arcs[gainer].flow += flow
        toggle_row(tree, loser, spare)
        toggle_row(tree, gainer, spare)


@leaf
def _rehang(tree: Tree, node: Int, parent: Int, dry: Int) -> None:
    """Hang the node under its new parent, and reverse the stem from it up to the dry arc."""
    arc = dry
    while True:
        links = tree.nodes[node]
        links.arc, arc = arc, links.arc
        links.parent, parent, node = parent, node, links.parent
        if arc == dry:
            return
