"""The time from asking for a kernel to hearing that it ended. The kernel counts its own launches."""

from contextlib import ExitStack

import numpy as np

from devscope_probes.bench.backend import Backend, expect, fetch, place
from devscope_probes.bench.harness import Harness, Workload

_TRIPS = 64


def round_trip(backend: Backend, harness: Harness, scope: ExitStack, way: str) -> Workload:
    counter = place(backend, scope, np.zeros(1, np.uint32))
    trips = backend.round_trips("count", counter, recorded=way == "recorded")
    asked = 0

    def run() -> None:
        nonlocal asked
        asked += _TRIPS
        trips(_TRIPS)

    def verify() -> None:
        expect(fetch(backend, counter, 1), np.array([asked]), "counts of launches")

    return Workload(_TRIPS, run, lambda: None, verify, waits=True)
