"""What `opscope run` costs the program that it records.

Run as a script under a Python that has PyTorch, this is that program. The variants run side by
side on one core and take turns, so that each meets the machine in the same state.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from importlib import import_module

from bench_kit import Bench, Row, measure

RECORDED, TURN, RUNS = 20, 10, 30
COLD = 4  # the steps at the start of a turn, which refill the caches after the other variants
WARM_UP = 20
# Writing a profile frees large blocks, after which glibc would keep more memory and run faster.
STEADY_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
# With the steps before the recording, and as many after.
WORKLOADS = {
    "training": ("Transformer, training", 200),
    "inference": ("Transformer, inference", 500),
    "tiny": ("20 tiny layers, training", 1000),
    "threadless": ("The same, with no thread ever started", 1000),
}


def work(workload: str, with_stacks: bool) -> None:
    """Prints the processor time of each step."""
    torch = import_module("torch")
    torch.set_num_threads(1)
    if workload != "threadless":  # as PyTorch's pool would; until then, glibc takes no locks
        threading.Thread(target=int).start()
    nn = torch.nn
    if workload in ("tiny", "threadless"):
        model, batch = nn.Sequential(*(nn.Linear(16, 16) for _ in range(20))), torch.ones(4, 16)
    else:
        model = nn.Sequential(*(nn.TransformerEncoderLayer(128, 4, 256, 0.0) for _ in range(2)))
        batch = torch.randn(32, 4, 128)
    optimizer = None if workload == "inference" else torch.optim.SGD(model.parameters(), 1e-4)
    profiler = torch.profiler.profile(record_shapes=True, with_stack=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    times, skipped = [], WORKLOADS[workload][1]
    for step in range(2 * skipped + RECORDED):
        if step % TURN == 0:
            print(flush=True)
            input()
        if with_stacks and step in (skipped, skipped + RECORDED):
            (profiler.start if step == skipped else profiler.stop)()
        start = time.process_time()
        with torch.set_grad_enabled(optimizer is not None):
            loss = model(batch).square().mean()
        if optimizer:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        times.append(time.process_time() - start)
    print(json.dumps(times))


def take_turns(commands: list[list[str]], steps: int) -> list[list[float]]:
    """Each command's step times."""
    pipe = subprocess.PIPE
    environment = {**os.environ, **STEADY_MALLOC, "OPENBLAS_NUM_THREADS": "1"}
    programs = [
        subprocess.Popen(c, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        for c in commands
    ]
    ends = [(p.stdin, p.stdout) for p in programs if p.stdin and p.stdout]
    said = [reading.readline() for _, reading in ends]
    for _ in range(steps // TURN):
        for index, (writing, reading) in random.sample(list(enumerate(ends)), len(ends)):
            os.write(writing.fileno(), b"\n")
            said[index] = reading.readline()
    for program in programs:
        program.communicate()
    return [json.loads(times) for times in said]


def slowdown(runs: list[list[list[float]]], variant: int, phase: slice) -> float:
    """The median, over the steps, of a step's time against the same step unrecorded, which the
    first variant and the last are."""
    steps = [step for step in range(len(runs[0][0]))[phase] if step % TURN >= COLD]
    pairs = [(run[variant], run[plain]) for run in runs for plain in {0, 3} - {variant}]
    return statistics.median(ours[i] / theirs[i] for ours, theirs in pairs for i in steps) - 1


def recording(bench: Bench) -> Iterator[Row]:
    """The processor time of a step under `opscope run`, against the same step unrecorded"""
    yield ["Program", "Unrecorded", "Noise", "Before", "After", "During", "torch.profiler, stacks"]
    python = bench.pythons["torch"]
    for workload, (title, skipped) in WORKLOADS.items():
        if not python or not bench.wants(workload):
            continue
        version = subprocess.check_output([python, "-V"], text=True).rpartition(".")[0]
        program = [python, __file__, workload]
        with tempfile.TemporaryDirectory() as logs:
            flags = [f"--logdir={logs}", f"--skip={skipped}", f"--steps={RECORDED}"]
            recorded = [bench.opscope, "run", *flags, *program]
            commands = [program, recorded, [*program, "stacks"], program]
            runs = [take_turns(commands, 2 * skipped + RECORDED) for _ in range(RUNS)]
            _, info = measure([bench.opscope, "info", logs, "--output=json"])
        if len(json.loads(info)["steps"]) != RECORDED:
            sys.exit(f"{title}: opscope run did not record {RECORDED} steps")
        # The last skipped step is recorded for its dataflow.
        window = slice(skipped, skipped + RECORDED)
        phases = slice(WARM_UP, skipped - 2), window, slice(window.stop + TURN, None)
        before, during, after = (slowdown(runs, 1, phase) for phase in phases)
        yield [
            f"{title}, {version}",
            f"{statistics.median(runs[0][0]) * 1e3:.2f} ms",
            f"{slowdown(runs, 3, slice(WARM_UP, None)):+.1%}",
            *(f"{x:+.1%} (2%{'' if x <= 0.02 else ', **missed**'})" for x in (before, after)),
            f"{during:+.0%}",
            f"{slowdown(runs, 2, window):+.0%}",
        ]


if __name__ == "__main__":
    work(sys.argv[1], sys.argv[2:] == ["stacks"])
