"""What the benchmark's sections share: timing a command, asking a peer, and wording a ratio."""

import argparse
import csv
import importlib.util
import io
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench_inputs import MADE_BIG, Inputs

RUNS = 3
Row = list[str]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def measure(command: list[str]) -> tuple[Cost, str]:
    """What one run of any command costs, and what it prints. A failure stops the benchmark."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        timed = ["time", "-f%M", "-o", peak.name, *command]
        done = subprocess.run(timed, stdout=out, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed: {done.stderr}")
        out.seek(0)
        return Cost(seconds, int(peak.read()) * 1024 / 1e6), out.read()


def best_of(command: list[str]) -> tuple[Cost, str]:
    return in_turns([command], RUNS)[0]


def in_turns(commands: list[list[str]], runs: int) -> list[tuple[Cost, str]]:
    """The best of each. They take turns, so that a busy moment does not fall on one alone."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [
        min((results[i] for results in rounds), key=lambda run: run[0].seconds)
        for i in range(len(commands))
    ]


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


def python_with(module: str, given: str) -> str:
    """The given Python, or else this one if it has the module."""
    return given or (sys.executable if importlib.util.find_spec(module) else "")


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.opscope: str = args.opscope
        self.baseline: str = args.baseline
        self.inputs = Inputs(Path(args.work), args.tools)
        self.only = set(args.only.replace(",", " ").split())
        self.pythons: dict[str, str] = {
            "tfprof": python_with("tensorflow", args.tf_python),
            "xspace": python_with("tensorflow", args.tf_python),
            "kineto": python_with("orjson", args.orjson_python),
            "torch": python_with("torch", args.orjson_python),
        }
        self.peers: dict[str, dict[str, Any]] = {}
        self.section = ""

    def wants(self, name: str) -> bool:
        """Whether --only names the current section or this input."""
        return not self.only or bool(self.only & {self.section, name.split(".")[0]})

    def run_once(self, args: list[str]) -> tuple[Cost, dict[str, str]]:
        """What a command that prints CSV costs, and its first row."""
        cost, text = measure([self.opscope, *args])
        return cost, next(csv.DictReader(io.StringIO(text)))

    def first_table(self, name: str, *view: str, median_of: int = 0) -> Cost:
        """By default, the best run of the table that the peer is asked for."""
        if kind_of(name) == "tfprof":
            args = [*(view or ["scope", "--max_depth=3"])]
            args += ["--select=micros,bytes,params,float_ops"]
        else:
            args = [*(view or ["op"]), "--step=all"]
        args += [str(self.inputs.path(name)), "--output=csv"]
        runs = [self.run_once(args) for _ in range(median_of or RUNS)]
        for column, wanted in wanted_root(name, self.inputs.totals(name)).items():
            for _, root in runs:
                if Decimal(root[column]) != wanted:
                    sys.exit(f"{name}: {column} is {root[column]}, and should be {wanted}")
        return sorted((cost for cost, _ in runs), key=lambda cost: cost.seconds)[median_of // 2]

    def peer(self, name: str) -> dict[str, Any]:
        """What bench_peers.py says, which is nothing if the peer is not installed."""
        python = self.pythons[kind_of(name)]
        if python and name not in self.peers:
            path = str(self.inputs.path(name))
            script = str(Path(__file__).with_name("bench_peers.py"))
            command = [python, "-B", script, kind_of(name), path]
            command += ["--repeat"] if name == "tf100k" else []  # at 1M nodes it takes minutes
            done = subprocess.run(command, capture_output=True, text=True)
            self.peers[name] = json.loads(done.stdout or json.dumps({"error": done.stderr[-200:]}))
            if "error" in self.peers[name]:
                print(f"{name}: the peer: {self.peers[name]['error']}", file=sys.stderr)
        return self.peers.get(name, {})


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:,.1f}x ({target}x{'' if ratio >= target else ', **missed**'})"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x ({target}x{'' if ratio <= target else ', **missed**'})"
