"""Bandwidth and latency against the size of the working set, so that the cache levels show."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from devscope_probes.bench import memory
from devscope_probes.bench.backend import Backend, Limits, Words, expect, fetch, write
from devscope_probes.bench.harness import LONGEST_LAUNCH_SECONDS, MOST_ITERATIONS, Harness, Workload
from devscope_probes.bench.numbers import advance
from devscope_probes.bench.pattern import GOLDEN
from devscope_probes.bench.region import Region, Shape, read_shapes, summing

SMALLEST_SET_BYTES = 4 << 10
_POINT_SECONDS = 0.003
_MOST_WARMING_LAUNCHES = 40
_NODE_WORDS = 32  # one node to a cache line
_HOPS = 16
_LINK = (0x915F77F5, GOLDEN)  # x -> factor * x + addend visits every node once, in steps of no regular size


def circle_shape(limits: Limits) -> Shape:
    return Shape(1, 256, 16) if limits.is_cpu else Shape(limits.group_size(256), 4)


def chase_shape(group: int) -> dict[str, int]:
    return {"group": group, "node_words": _NODE_WORDS, "hops": _HOPS}


class Circle:
    """Every group reads round and round the whole set, each in an order of its own.

    In one order they would fall into convoys, which find in the cache what the leader fetched.
    """

    def __init__(self, backend: Backend, scope: ExitStack, region: Region) -> None:
        self._backend, self._region = backend, region
        self.shape = circle_shape(backend.limits)
        self._groups = backend.limits.compute_units * (1 if backend.limits.is_cpu else 4)
        self._sums = backend.allocate(scope, self._groups * 4)
        self._most_iterations = backend.limits.most_turns // (self.shape.accesses + 2)
        self.largest_bytes = (
            min(region.words, self._most_iterations * self._groups * self.shape.span_words) * 4
        )

    def workload(self, size_bytes: int, iterations: int) -> Workload:
        span_words = self.shape.span_words
        spans = size_bytes // 4 // span_words
        lap = max(1, spans // self._groups)  # with fewer turns, a launch would read only part of the set
        iterations = max(lap, min(iterations * lap, MOST_ITERATIONS, self._most_iterations))

        def expected() -> Words:
            sums = self._region.pattern.checksums(size_bytes // 4, span_words)
            laps, rest = divmod(iterations, spans)
            group, step = np.ogrid[: self._groups, :rest]
            visited = ((group * GOLDEN % 2**32 * spans >> 32) + step * (2 * group + 1)) % spans
            whole_laps = np.uint32(int(sums.sum(dtype=np.uint32)) * laps % 2**32)
            totals: Words = sums[visited].sum(axis=1, dtype=np.uint32) + whole_laps
            return totals

        arguments = (self._region.buffer, self._sums, np.uint32(spans), np.uint32(iterations))
        run = self._backend.launcher("circle", self.shape._asdict(), self._groups, *arguments)
        return summing(self._backend, self._sums, self._groups * iterations * span_words * 4, run, expected)


class Chase:
    """One thread follows links. Each launch goes on from the last, or it would find its path in the cache."""

    def __init__(self, backend: Backend, scope: ExitStack, region: Region) -> None:
        self._backend, self._nodes = backend, region.buffer
        self._state = backend.allocate(scope, 8)  # where it is, and the sum of where each turn ended
        self._linked = self._turns = 0

    def _link(self, nodes: int) -> None:
        backend, group = self._backend, self._backend.limits.group_size(32)
        arguments = (self._nodes, *map(np.uint32, (*_LINK, nodes - 1)))
        backend.time(backend.launcher("link", chase_shape(group), nodes // group, *arguments))
        write(backend, self._state, np.zeros(2, np.uint32))
        self._linked, self._turns = nodes, 0

    def workload(self, size_bytes: int, iterations: int) -> Workload:
        backend, nodes = self._backend, size_bytes // 4 // _NODE_WORDS
        if nodes != self._linked:
            self._link(nodes)
        launch = backend.launcher("chase", chase_shape(1), 1, self._nodes, self._state, np.uint32(iterations))

        def run() -> None:
            self._turns += iterations
            launch()

        def verify() -> None:
            factor, addend = advance(*_LINK, _HOPS, 2**32)
            powers = np.cumprod(np.full(self._turns, factor, np.uint32), dtype=np.uint32)
            ends = (np.cumsum(powers, dtype=np.uint32) - powers + 1) * np.uint32(addend) & np.uint32(
                nodes - 1
            )
            answer = np.array([ends[-1], ends.sum(dtype=np.uint32)])
            expect(fetch(backend, self._state, 2), answer, "ends of the path")

        # The count of turns runs on, so there is no old answer to spoil.
        return Workload(iterations * _HOPS, run, lambda: None, verify)


def _largest(backend: Backend, harness: Harness, scope: ExitStack) -> tuple[Region, tuple[str, ...]]:
    regions = []

    def build(attempt: ExitStack, size_bytes: int) -> Workload:
        regions.append(Region(backend, attempt, size_bytes))
        return memory.reading(read_shapes(backend.limits)[0], regions[-1])

    limits = backend.limits
    most = min(memory.most_bytes(limits), max(512 << 20, 16 * limits.cache_bytes))
    notes = harness.grow(scope, build, limits.cache_bytes, most).notes
    return regions[-1], notes


def _points(
    harness: Harness,
    workload: Callable[[int, int], Workload],
    size_bytes: int,
    largest_bytes: int,
    unit_bytes: int = 1,
) -> Iterator[tuple[int, float]]:
    while size_bytes <= largest_bytes:
        sized = harness.lengthen(partial(workload, size_bytes), MOST_ITERATIONS, _POINT_SECONDS)
        lap = int(size_bytes / unit_bytes / sized.work)
        if 0 < lap <= _MOST_WARMING_LAUNCHES:  # until the caches hold all that they can
            harness.seconds(sized, tries=lap)
        rate = harness.verified_rate(sized)
        yield size_bytes, rate
        if 2 * sized.work / rate > LONGEST_LAUNCH_SECONDS:
            return
        size_bytes *= 2


def bandwidth(backend: Backend, harness: Harness, scope: ExitStack) -> Workload:
    region, _ = _largest(backend, harness, scope)
    circle = Circle(backend, scope, region)
    curve = tuple(_points(harness, circle.workload, circle.shape.span_words * 4, circle.largest_bytes))
    fastest, _ = max(curve, key=lambda point: point[1])
    return harness.lengthen(partial(circle.workload, fastest), MOST_ITERATIONS)._replace(curve=curve)


def latency(backend: Backend, harness: Harness, scope: ExitStack) -> Workload:
    region, notes = _largest(backend, harness, scope)
    chase = Chase(backend, scope, region)
    curve = tuple(_points(harness, chase.workload, SMALLEST_SET_BYTES, region.words * 4, _NODE_WORDS * 4))
    workload = harness.lengthen(partial(chase.workload, curve[-1][0]), MOST_ITERATIONS)
    return workload._replace(curve=curve, notes=notes)
