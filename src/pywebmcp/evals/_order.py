"""Whether a series of calls fits a tree of ordered and unordered steps.

A group's calls are consecutive. Ordered groups take dynamic programming, and the steps of an unordered group take
bipartite matching. Placing groups inside an unordered one is NP-hard, so that search alone has a budget.
"""

from collections.abc import Hashable, Iterable, Sequence

from pywebmcp.evals._cases import Group, Step

_MOST_PLACINGS = 20_000

Fits = frozenset[Step]
"""The steps that one call could be."""


class TooAmbiguous(Exception):
    pass


def pair(options: Iterable[Iterable[Hashable]]) -> set[int]:
    """The indexes that a largest matching gives an option of their own. Earlier ones are served first."""
    listed = [list(each) for each in options]
    owners: dict[Hashable, int] = {}
    return {index for index in range(len(listed)) if _augment(listed, owners, index)}


def _augment(options: Sequence[Iterable[Hashable]], owners: dict[Hashable, int], new: int) -> bool:
    """Find `new` an option, moving others along if need be."""
    wanted_by: dict[Hashable, int] = {}
    gives_up: dict[int, Hashable] = {}
    queue = [new]
    for index in queue:
        for option in options[index]:
            if option in wanted_by:
                continue
            wanted_by[option] = index
            if option in owners:
                gives_up[owners[option]] = option
                queue.append(owners[option])
                continue
            while (taker := wanted_by[option]) != new:
                owners[option], option = taker, gives_up[taker]
            owners[option] = new
            return True
    return False


def in_order(expected: Group, calls: Sequence[Fits]) -> bool:
    """Whether every call is some step, and every required step some call. Raises `TooAmbiguous`."""
    return len(calls) in _Search(calls).ends(expected, 0)


class _Search:
    def __init__(self, calls: Sequence[Fits]) -> None:
        self._calls = calls
        self._known: dict[tuple[Group, int], set[int]] = {}
        self._placings = 0

    def ends(self, node: Step | Group, start: int) -> set[int]:
        """Every place at which `node` can end, if it begins at `start`."""
        if isinstance(node, Step):
            fits = start < len(self._calls) and node in self._calls[start]
            return ({start + 1} if fits else set()) | ({start} if node.optional else set())
        if (node, start) not in self._known:
            self._known[node, start] = self._ordered(node, start) if node.ordered else self._unordered(node, start)
        return self._known[node, start]

    def _ordered(self, group: Group, start: int) -> set[int]:
        places = {start}
        for member in group.members:
            places = {end for place in places for end in self.ends(member, place)}
        return places

    def _unordered(self, group: Group, start: int) -> set[int]:
        steps = frozenset(each for each in group.members if isinstance(each, Step))
        required = [step for step in steps if not step.optional]
        # Groups that behave alike are counted and not told apart, and so are calls.
        alike: dict[Hashable, list[Group]] = {}
        for member in group.members:
            if isinstance(member, Group):
                ends = tuple(frozenset(self.ends(member, place)) for place in range(start, len(self._calls) + 1))
                alike.setdefault(ends, []).append(member)
        kinds = [same[0] for same in alike.values()]
        fits = [each & steps for each in self._calls]
        first_alike = [fits.index(each) for each in fits]

        found: set[int] = set()
        # A place, how many groups of each kind are left, and the calls given to the group's own steps.
        seen: set[tuple[int, tuple[int, ...], tuple[int, ...]]] = set()
        waiting: list[tuple[int, tuple[int, ...], tuple[int, ...], dict[Hashable, int]]]
        waiting = [(start, tuple(map(len, alike.values())), (), {})]
        while waiting:
            place, left, given, owners = waiting.pop()
            state = place, left, tuple(sorted(first_alike[call] for call in given))
            if state in seen:
                continue
            seen.add(state)
            self._placings += len(seen) > len(self._calls) + 1  # One pass over the calls is always allowed.
            if self._placings > _MOST_PLACINGS:
                raise TooAmbiguous
            groups_done = all(place in self.ends(kind, place) for kind, count in zip(kinds, left, strict=True) if count)
            if groups_done and place not in found and len(given) >= len(required):
                # One matching covers the calls. If another covers the required steps, a third covers both.
                covered = pair([call for call in given if step in fits[call]] for step in required)
                if len(covered) == len(required):
                    found.add(place)
            if place < len(fits) and _augment(fits, more := dict(owners), place):
                waiting.append((place + 1, left, (*given, place), more))
            for index, kind in enumerate(kinds):
                if left[index]:
                    for end in self.ends(kind, place) - {place}:
                        waiting.append((end, (*left[:index], left[index] - 1, *left[index + 1 :]), given, owners))
        return found
