"""What a device's benchmark results mean, in sentences."""

from devscope.model import Benchmark, Device, Report
from devscope.present import charts, units
from devscope_probes.bench.catalogue import TESTS

_ALIKE = 0.05


def _of(report: Report, device: Device) -> list[Benchmark]:
    return [result for result in report.benchmarks if result.device == device.id]


def _between_apis(results: list[Benchmark]) -> str | None:
    through = {api: [result for result in results if result.api == api] for api in ("cuda", "opencl")}
    ratios = {}
    for test in TESTS.values():
        cuda, opencl = (charts.best(measured, test.name) for measured in through.values())
        if cuda and opencl and 1e-9 < cuda / opencl < 1e9:  # a saved report can hold anything
            ratios[test.name] = opencl / cuda if test.unit == "s" else cuda / opencl
    if not ratios:
        return None
    leads = {
        "CUDA": [f"{name} ({ratio:.2f}x)" for name, ratio in ratios.items() if ratio > 1 + _ALIKE],
        "OpenCL": [f"{name} ({1 / ratio:.2f}x)" for name, ratio in ratios.items() if 1 / ratio > 1 + _ALIKE],
    }
    differences = [f"{api} is faster in {', '.join(names)}" for api, names in leads.items() if names]
    alike = len(ratios) - sum(map(len, leads.values()))
    agreement = f"CUDA and OpenCL agree within {_ALIKE:.0%} in {alike} of {len(ratios)} tests"
    return "; ".join([agreement, *differences] if alike else differences) + "."


def _times(ratio: float) -> str:
    if ratio < 1:
        return f"{ratio:.0%} of its speed"
    return f"{ratio:.1f} times as fast" if ratio < 10 else f"{ratio:,.0f} times as fast"


def _against_cpu(report: Report, device: Device) -> str | None:
    cpu = next((item for item in report.devices if item.kind == "cpu"), None)
    if cpu is None or device.kind == "cpu":
        return None
    parts = []
    for test, what in (("fp32", "fp32"), ("fp64", "fp64"), ("copy", "copying memory")):
        own, other = charts.best(_of(report, device), test), charts.best(_of(report, cpu), test)
        if own and other:
            parts.append(f"{_times(own / other)} in {what}")
    return f"Against this machine's CPU: {', '.join(parts)}." if parts else None


def _ridge(results: list[Benchmark]) -> str | None:
    roofline = charts.roofline(results)
    if roofline is None:
        return None
    ridges = ", ".join(f"{units.digits(roof.ridge)} in {roof.test}" for roof in roofline.roofs)
    return f"Memory is the limit until a program does this many operations on each byte it moves: {ridges}."


def insights(report: Report, device: Device) -> list[str]:
    results = _of(report, device)
    return list(filter(None, (_between_apis(results), _against_cpu(report, device), _ridge(results))))
