"""Benchmark sections: what FLOPs, kernels and rates cost."""

from collections.abc import Iterator
from pathlib import Path

from bench_kit import Bench, Cost, Row, at_most, in_turns

RATES = "--select=micros,tflops_per_second,gigabytes_per_second,roofline,mfu"
RUNS = 10


def without_formulas(bench: Bench, name: str) -> Path:
    """The same trace with its ops in a library for which there is no formula."""
    path = bench.inputs.work / f"{Path(name).stem}-unrated.json"
    if not path.exists():
        part = path.with_suffix(".part")
        with bench.inputs.path(name).open("rb") as source, part.open("wb") as copy:
            while lines := source.readlines(1 << 24):
                copy.write(b"".join(lines).replace(b'"aten::', b'"mine::'))
        part.rename(path)
    return path


def kernels(bench: Bench) -> Iterator[Row]:
    """The first table with and without FLOP formulas, and a table of kernels with their rates"""
    yield ["Input", "No formula applies", "First table", "Time (at most)", "Kernels", "Peer"]
    for name, title in ("k100.json", "PyTorch, 100 MB"), ("k1000.json", "PyTorch, 1 GB"):
        if not bench.wants(name):
            continue
        table = [bench.opscope, "op", "--step=all", "--output=csv"]
        trace = str(bench.inputs.path(name))
        commands = [
            [*table, str(without_formulas(bench, name))],
            [*table, trace],
            [*table, trace, "--group_by=kernel", RATES],
        ]
        plain, first, rated = (cost for cost, _ in in_turns(commands, RUNS))
        peer = bench.peer(name)
        theirs = "not run"
        if "seconds" in peer:
            theirs = f"{peer['peer']}: {Cost(peer['seconds'], peer['megabytes'])}"
        slower = at_most(first.seconds / plain.seconds, 1.05)
        yield [title, str(plain), str(first), slower, str(rated), theirs]
