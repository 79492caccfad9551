"""Benchmark section: what advice costs."""

import json
import sys
from collections.abc import Iterator

from bench_kit import RUNS, Bench, Row, at_most, measure

INPUTS = {
    "k100.json": "PyTorch, 100 MB",
    "k1000.json": "PyTorch, 1 GB",
    "x10m.xplane.pb": "XSpace, 10M events",
}


def advice(bench: Bench) -> Iterator[Row]:
    """Advice, with its replays, beside the first table"""
    yield ["Input", "First table", "Advice", "Time (at most)", "Alarms", "Peer's first table"]
    for name, title in INPUTS.items():
        if not bench.wants(name):
            continue
        trace = str(bench.inputs.path(name))
        commands = [bench.opscope, "op", trace], [bench.opscope, "advise", trace, "--output=json"]
        # They take turns, so that a busy moment does not fall on one of them alone.
        rounds = [[measure(command) for command in commands] for _ in range(RUNS)]
        table, advised = (min((r[i][0] for r in rounds), key=lambda c: c.seconds) for i in (0, 1))
        result = json.loads(rounds[0][1][1])
        if not result["verdict"]:
            sys.exit(f"{name}: the advice has no verdict")
        alarms = sum(finding["severity"] != "info" for finding in result["findings"])
        peer = bench.peer(name)
        theirs = f"{peer['peer']}: {peer['wall_seconds']:.3g} s" if "wall_seconds" in peer else ""
        slower = at_most(advised.seconds / table.seconds, 2)
        yield [title, str(table), str(advised), slower, str(alarms), theirs or "not run"]
