"""What `opscope run` costs the program that it records.

Run as a script under a Python that has PyTorch, this is that program.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module

from bench_kit import Bench, Row

SKIPPED, RECORDED, AFTER, RUNS = 120, 20, 100, 5
# The first 20 steps warm up, and the last skipped one is recorded for its dataflow.
PHASES = slice(20, SKIPPED - 2), slice(SKIPPED, SKIPPED + RECORDED), slice(-AFTER + 5, None)
WORKLOADS = {
    "training": "Transformer, training",
    "inference": "Transformer, inference",
    "tiny": "20 tiny layers, training",
}


def work(workload: str, with_stacks: bool) -> None:
    """Prints how long each step took."""
    torch = import_module("torch")
    torch.set_num_threads(1)
    nn = torch.nn
    if workload == "tiny":
        model, batch = nn.Sequential(*(nn.Linear(16, 16) for _ in range(20))), torch.ones(4, 16)
    else:
        model = nn.Sequential(*(nn.TransformerEncoderLayer(128, 4, 256, 0.0) for _ in range(2)))
        batch = torch.randn(32, 4, 128)
    optimizer = None if workload == "inference" else torch.optim.SGD(model.parameters(), 1e-4)
    profiler = torch.profiler.profile(record_shapes=True, with_stack=True)
    times = []
    for step in range(SKIPPED + RECORDED + AFTER):
        if with_stacks and step in (SKIPPED, SKIPPED + RECORDED):
            (profiler.start if step == SKIPPED else profiler.stop)()
        start = time.perf_counter()
        with torch.set_grad_enabled(optimizer is not None):
            loss = model(batch).square().mean()
        if optimizer:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        times.append(time.perf_counter() - start)
    print(json.dumps(times))


def phases(command: list[str]) -> list[float]:
    times = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [statistics.median(times[phase]) for phase in PHASES]


def recording(bench: Bench) -> Iterator[Row]:
    """A step under `opscope run`, beside the same step unrecorded (the best of five medians)"""
    yield ["Program", "Unrecorded", "Before", "After", "During", "torch.profiler with stacks"]
    python = bench.pythons["kineto"]
    for workload, title in WORKLOADS.items():
        if not python or not bench.wants(workload):
            continue
        program = [python, __file__, workload]
        with tempfile.TemporaryDirectory() as logs:
            flags = [f"--logdir={logs}", f"--skip={SKIPPED}", f"--steps={RECORDED}"]
            commands = program, [bench.opscope, "run", *flags, *program], [*program, "stacks"]
            runs = [[phases(command) for command in commands] for _ in range(RUNS)]
            info = subprocess.check_output([bench.opscope, "info", logs, "--output=json"])
        if len(json.loads(info)["steps"]) != RECORDED:
            sys.exit(f"{title}: opscope run did not record {RECORDED} steps")
        plain, ours, theirs = ([*map(min, zip(*kind))] for kind in zip(*runs))
        before, during, after = (a / b - 1 for a, b in zip(ours, plain))
        yield [
            title,
            f"{plain[1] * 1e3:.2f} ms",
            *(f"{x:+.1%} (2%{'' if x <= 0.02 else ', **missed**'})" for x in (before, after)),
            f"{during:+.0%}",
            f"{theirs[1] / plain[1] - 1:+.0%}",
        ]


if __name__ == "__main__":
    work(sys.argv[1], sys.argv[2:] == ["stacks"])
