"""Benchmark section: what advice costs."""

import json
import sys
from collections.abc import Iterator

from bench_kit import RUNS, Bench, Row, at_most, in_turns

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
        (table, _), (advised, text) = in_turns(list(commands), RUNS)
        result = json.loads(text)
        if not result["verdict"]:
            sys.exit(f"{name}: the advice has no verdict")
        alarms = sum(finding["severity"] != "info" for finding in result["findings"])
        peer = bench.peer(name)
        theirs = f"{peer['peer']}: {peer['seconds']:.3g} s" if "seconds" in peer else ""
        slower = at_most(advised.seconds / table.seconds, 2)
        yield [title, str(table), str(advised), slower, str(alarms), theirs or "not run"]
