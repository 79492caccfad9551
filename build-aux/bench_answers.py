"""Benchmark sections: how soon a loaded profile answers a command or a key."""

import subprocess
import time
from collections.abc import Iterator

from bench_kit import RUNS, Bench, Row, at_least, at_most
from bench_terminal import Explorer


def ask(shell: "subprocess.Popen[str]", command: str) -> float:
    """Seconds until the shell has done it. An empty line lists the settings, `output` last."""
    assert shell.stdin and shell.stdout
    start = time.perf_counter()
    shell.stdin.write(command + "\n\n")
    shell.stdin.flush()
    next(line for line in shell.stdout if line.startswith("-output"))
    return time.perf_counter() - start


def patterns(bench: Bench) -> Iterator[Row]:
    """A new pattern at 100k nodes: the slowest of four, over every row, against a repeated query"""
    yield ["View", "opscope", "tfprof", "Faster (target)"]
    if not bench.wants("tf100k"):
        return
    tried = [".*attention.*", ".*layer_1[0-9]/.*MatMul", ".*(MatMul|Conv2D).*", "~a"]
    command = [bench.opscope, "shell", str(bench.inputs.path("tf100k"))]
    peer = bench.peer("tf100k")
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as shell:
        ask(shell, "set -max_depth all -order_by micros -select micros,bytes -output none")
        for view in "scope", "code", "graph", "op":
            ask(shell, view)
            rounds = [
                [ask(shell, f"{view} -show_name_regexes {pattern}") for pattern in tried]
                for _ in range(RUNS)
            ]
            ours = max(min(tries) for tries in zip(*rounds))
            theirs = peer.get(view)
            versus = [f"{1000 * theirs:,.0f} ms", at_least(theirs / ours, 10)] if theirs else []
            yield [view, f"{1000 * ours:.1f} ms", *(versus or ["not run", ""])]


def keys(bench: Bench) -> Iterator[Row]:
    """From the key to the finished frame, at 160x50: the median of 40"""
    yield ["Keys", "A hundredth of the size", "Full size", "Time (at most)", "Sent to the terminal"]
    for small, large, size, tries in (
        ("tf10k", "tf1m", "1M nodes", (("Move", "gEjj", "jk"), ("Fold", "", " "))),
        ("x100k.xplane.pb", "x10m.xplane.pb", "10M events", (("Pan", "6++", "><"),)),
    ):
        if not bench.wants(large):
            continue
        answers = []
        for name in small, large:
            with Explorer(bench.opscope, bench.inputs.path(name)) as explorer:
                for _, preparation, pressed in tries:
                    explorer.settle(preparation)
                    answers.append(explorer.typical((pressed * 40)[:40]))
        for (title, _, _), a, b in zip(tries, answers, answers[len(tries) :]):
            times = [f"{1000 * answer.last:.1f} ms" for answer in (a, b)]
            yield [f"{title}, {size}", *times, at_most(b.last / a.last, 2), f"{b.size:,} bytes"]


def typing(bench: Bench) -> Iterator[Row]:
    """Typing a filter at 1M nodes, a key every 30 ms or so"""
    yield ["Pattern", "Slowest echo", "CPU in 2 s of rest afterwards"]
    if not bench.wants("tf1m"):
        return
    with Explorer(bench.opscope, bench.inputs.path("tf1m")) as explorer:
        explorer.settle("f")
        for pattern in "attention.*MatMul", r"(\w+/?)*[XZ]":
            slowest = max(explorer.press(key).first for key in pattern)
            explorer.settle("\x15")
            before = explorer.cpu_seconds()
            time.sleep(2)
            rest = explorer.cpu_seconds() - before
            yield [f"`{pattern}`", f"{1000 * slowest:.1f} ms", f"{1000 * rest:.0f} ms"]
