"""Benchmark section: what critical time and a what-if cost."""

from collections.abc import Iterator

from bench_kit import Bench, Row, at_most, in_turns

RUNS = 5
WHAT_IF_SECONDS = 0.2


def critical(bench: Bench) -> Iterator[Row]:
    """The first table without and with critical time, and with a what-if"""
    yield ["Input", "Without", "With", "Time (at most)", "Memory (at most)", "With a what-if"]
    for name, title, rule in (
        ("k100.json", "PyTorch, 100 MB", "aten::.*mm=0.5"),
        ("k1000.json", "PyTorch, 1 GB", "aten::.*mm=0.5"),
        ("x10m.xplane.pb", "XSpace, 10M events", "MatMul=0.5"),
    ):
        if not bench.wants(name):
            continue
        table = [bench.opscope, "op", str(bench.inputs.path(name))]
        led = [*table, "--select=critical_micros,micros"]
        commands = [[*table, "--select=micros"], led, [*led, f"--what_if={rule}"]]
        plain, first, what_if = (cost for cost, _ in in_turns(commands, RUNS))
        missed = name == "k100.json" and what_if.seconds > WHAT_IF_SECONDS
        yield [
            title,
            str(plain),
            str(first),
            at_most(first.seconds / plain.seconds, 1.3),
            at_most(first.megabytes / plain.megabytes, 1.3),
            f"{what_if}{' **missed**' if missed else ''}",
        ]
