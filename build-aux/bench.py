"""Times opscope beside its peers, checks its answers, and prints the ratios as Markdown.

Times are elapsed, with the files in the page cache. opscope's is the best of a few runs, from the
start of its process; a peer's is one run, less the start of Python and its imports. Peak memory
comes from GNU time. A wrong answer stops the run; a missed target is marked.
"""

import argparse
import csv
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench_inputs import MADE_BIG, Inputs
from bench_terminal import Explorer

RUNS = 3
Row = list[str]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def kind_of(name: str) -> str:
    return MADE_BIG.get(name.removesuffix(".gz"), "kineto").split()[0]


def wanted_root(name: str, totals: dict[str, int]) -> dict[str, Decimal]:
    """The true figures of the root row, by CSV column."""
    if kind_of(name) == "tfprof":
        return {
            "total_accelerator_micros": Decimal(totals["mean_accelerator_us"]),
            "total_cpu_micros": Decimal(totals["mean_cpu_us"]),
            "total_float_ops": Decimal(totals["float_ops"]),
            "total_params": Decimal(totals["parameters"]),
        }
    host = totals["host_op_ns" if kind_of(name) == "xspace" else "self_cpu_ns"]
    return {
        "total_accelerator_micros": Decimal(totals["accelerator_ns"]) / 1000,
        "total_cpu_micros": Decimal(host) / 1000,
    }


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.opscope: str = args.opscope
        self.tools = Path(args.tools)
        self.inputs = Inputs(Path(args.work), self.tools)
        self.only = set(args.only.replace(",", " ").split())
        self.pythons: dict[str, str] = {
            "tfprof": args.tf_python,
            "xspace": args.tf_python,
            "kineto": args.orjson_python,
        }
        self.peers: dict[str, dict[str, Any]] = {}
        self.section = ""

    def wants(self, name: str) -> bool:
        return not self.only or bool(self.only & {self.section, name.split(".")[0]})

    def run_once(self, args: list[str]) -> tuple[Cost, dict[str, str]]:
        with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as out:
            start = time.perf_counter()
            command = ["time", "-f%M", "-o", peak.name, self.opscope, *args]
            done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)
            seconds = time.perf_counter() - start
            if done.returncode:
                sys.exit(f"opscope {' '.join(args)} failed: {done.stderr}")
            out.seek(0)
            return Cost(seconds, int(peak.read()) * 1024 / 1e6), next(csv.DictReader(out))

    def first_table(self, name: str, *view: str) -> Cost:
        """By default, the table that the peer is asked for."""
        if kind_of(name) == "tfprof":
            args = [*(view or ["scope", "--max_depth=3"]), "--select=micros,params,float_ops"]
        else:
            args = [*(view or ["op"]), "--step=all"]
        args += [str(self.inputs.path(name)), "--output=csv"]
        runs = [self.run_once(args) for _ in range(RUNS)]
        for column, wanted in wanted_root(name, self.inputs.totals(name)).items():
            for _, root in runs:
                if Decimal(root[column]) != wanted:
                    sys.exit(f"{name}: {column} is {root[column]}, and should be {wanted}")
        return min((cost for cost, _ in runs), key=lambda cost: cost.seconds)

    def peer(self, name: str) -> dict[str, Any]:
        """What time-peer says, which is nothing if the peer's Python was not given."""
        python = self.pythons[kind_of(name)]
        if python and name not in self.peers:
            path = str(self.inputs.path(name))
            command = [python, str(self.tools / "time-peer"), kind_of(name), path]
            command += ["--views=scope"] if name == "tf1m" else []  # the others take minutes
            done = subprocess.run(command, capture_output=True, text=True)
            self.peers[name] = json.loads(done.stdout or json.dumps({"error": done.stderr[-200:]}))
            if "error" in self.peers[name]:
                print(f"{name}: the peer: {self.peers[name]['error']}", file=sys.stderr)
        return self.peers.get(name, {})


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:,.1f}x ({target}x{'' if ratio >= target else ', **missed**'})"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x ({target}x{'' if ratio <= target else ', **missed**'})"


def opening(bench: Bench) -> Iterator[Row]:
    """From the files to the first table"""
    yield ["Input", "opscope", "Peer", "Peer's cost", "Faster (target)", "Less memory (target)"]
    for name, title, faster, smaller in (
        ("tf100k", "tfprof, 100k nodes x 5 steps", 50, 10),
        ("tf1m", "tfprof, 1M nodes x 1 step", 25, 12),
        ("x1m.xplane.pb", "XSpace, 1M events", 20, 10),
        ("x10m.xplane.pb", "XSpace, 10M events", 20, 10),
        ("k100.json", "PyTorch, 100 MB", 5, 20),
        ("k1000.json", "PyTorch, 1 GB", 8, 25),
    ):
        if not bench.wants(name):
            continue
        ours, peer = bench.first_table(name), bench.peer(name)
        if "wall_seconds" not in peer:
            yield [title, str(ours), "failed" if peer else "not run", "", "", ""]
            continue
        theirs = Cost(peer["wall_seconds"], peer["first_table_rss_mb"])
        yield [
            title,
            str(ours),
            peer["peer"] + ("" if peer.get("agrees", True) else " (wrong answer)"),
            str(theirs),
            at_least(theirs.seconds / ours.seconds, faster),
            at_least(theirs.megabytes / ours.megabytes, smaller),
        ]


def gzipped(bench: Bench) -> Iterator[Row]:
    """A gzipped trace against the plain one"""
    yield ["Input", "Plain", "Gzipped", "Time (at most)"]
    for name, title in ("k100.json", "PyTorch, 100 MB"), ("k1000.json", "PyTorch, 1 GB"):
        if bench.wants(name):
            plain, packed = bench.first_table(name), bench.first_table(name + ".gz")
            yield [title, str(plain), str(packed), at_most(packed.seconds / plain.seconds, 1.5)]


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
            theirs = peer.get(view + "_again_wall_s")
            versus = [f"{1000 * theirs:,.0f} ms", at_least(theirs / ours, 10)] if theirs else []
            yield [view, f"{1000 * ours:.1f} ms", *(versus or ["not run", ""])]


def scaling(bench: Bench) -> Iterator[Row]:
    """Ten times the input"""
    yield ["More", "Small", "Large", "Time (at most)", "Memory (at most)"]
    for title, small, large, *view in (
        ("nodes, 100k to 1M", "tf100k1", "tf1m"),
        ("XSpace events, 1M to 10M", "x1m.xplane.pb", "x10m.xplane.pb"),
        ("PyTorch events, 100 MB to 1 GB", "k100.json", "k1000.json"),
        ("steps, 200 to 2,000", "steps200", "steps2000"),
        ("ranks, 10 to 100", "ranks10", "ranks100"),
        ("depth of a graph, 10k to 100k", "chain10k", "chain", "graph"),
        ("depth of nesting, 10k to 100k", "nested10k.json", "nested100k.json", "scope"),
        ("distinct names, 100k to 1M", "names100k.json", "names1m.json"),
    ):
        if bench.wants(large):
            a, b = bench.first_table(small, *view), bench.first_table(large, *view)
            ratios = b.seconds / a.seconds, b.megabytes / a.megabytes
            yield [title, str(a), str(b), *(at_most(ratio, 12) for ratio in ratios)]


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


# A section yields its table's headings and then its rows. Its docstring is its title.
SECTIONS: list[Callable[[Bench], Iterator[Row]]] = [
    opening,
    gzipped,
    patterns,
    keys,
    typing,
    scaling,
]


def print_section(title: str, rows: Iterator[Row]) -> None:
    headings = next(rows)
    for i, row in enumerate(rows):
        if not i:
            print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
        print(f"| {' | '.join(row)} |", flush=True)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return f"{(models or [platform.machine()])[0]}, {os.cpu_count()} cores, {memory:.0f} GB"


def main() -> None:
    sections = ", ".join(section.__name__ for section in SECTIONS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opscope")
    parser.add_argument("--tools", default="", help="the folder of make-big and time-peer")
    parser.add_argument("--work", required=True, help="where the inputs are kept (4 GB)")
    parser.add_argument("--only", default="", help=f"sections ({sections}) or inputs (tf100k...)")
    parser.add_argument("--tf-python", default="", help="a Python that has TensorFlow")
    parser.add_argument("--orjson-python", default="", help="a Python that has orjson")
    args = parser.parse_args()
    if not (Path(args.tools) / "make-big").exists():
        parser.error("name the folder that holds make-big and time-peer: make bench TOOLS=DIR")
    bench = Bench(args)
    print(f"Machine: {describe_machine()}")
    for section in SECTIONS:
        bench.section = section.__name__
        print_section(section.__doc__ or "", section(bench))


if __name__ == "__main__":
    main()
