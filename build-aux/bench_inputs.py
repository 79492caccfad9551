"""The benchmark's inputs, made once in a work folder, each with its true totals."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

# The arguments, but for the path, of tests/fixtures/large.py or of make-big.
MADE_BIG = {
    "tf100k": "tfprof --nodes 100000 --steps 5",
    "tf10k": "tfprof --nodes 10000 --steps 1",
    "tf100k1": "tfprof --nodes 100000 --steps 1",
    "tf1m": "tfprof --nodes 1000000 --steps 1",
    "steps200": "tfprof --nodes 1000 --steps 200",
    "steps2000": "tfprof --nodes 1000 --steps 2000",
    "chain10k": "tfprof --nodes 10000 --steps 1 --chain",
    "chain": "tfprof --nodes 100000 --steps 1 --chain",
    "x100k.xplane.pb": "xspace --events 100000",
    "x1m.xplane.pb": "xspace --events 1000000",
    "x10m.xplane.pb": "xspace --events 10000000",
    "k100.json": "kineto --megabytes 100",
    "k200.json": "kineto --megabytes 200",
    "k1000.json": "kineto --megabytes 1000",
}


def write_trace(
    path: Path, ops: Iterable[tuple[str, int, int]], rank: int = 0, threads: int = 1
) -> None:
    """A PyTorch trace of ops, each a name, a start and a length, dealt out to the threads."""
    with path.open("w") as out:
        out.write(f'{{"schemaVersion": 1, "distributedInfo": {{"rank": {rank}}}, "traceEvents": [')
        for i, (name, start, length) in enumerate(ops):
            out.write(
                f'{"," if i else ""}\n{{"ph": "X", "cat": "cpu_op", "name": "{name}", '
                f'"pid": 1, "tid": {1 + i % threads}, "ts": {start}, "dur": {length}}}'
            )
        out.write("]}\n")


def ranks(path: Path, count: int) -> int:
    path.mkdir(exist_ok=True)
    for rank in range(count):
        ops = ((f"op{i % 500}", 3 * i, 2) for i in range(20_000))
        write_trace(path / f"rank{rank}.json", ops, rank)
    return count * 20_000 * 2


def nested(path: Path, depth: int) -> int:
    write_trace(path, ((f"op{i % 7}", i, 2 * (depth - i)) for i in range(depth)))
    return 2 * depth


def names(path: Path, count: int) -> int:
    write_trace(path, ((f"op_{i * 7919 % count}", 9 * i, 1 + i % 8) for i in range(count)))
    return sum(1 + i % 8 for i in range(count))


def threads(path: Path, count: int) -> int:
    """All of them run at once, 100 ops each."""
    ops = ((f"op{k}", 30 * k + i % 23, 20) for k in range(100) for i in range(count))
    write_trace(path, ops, threads=count)
    return count * 100 * 20


# What those cannot make. Each maker returns the total time in microseconds.
MADE_HERE: dict[str, tuple[Callable[[Path, int], int], int]] = {
    "ranks10": (ranks, 10),
    "ranks100": (ranks, 100),
    "nested10k.json": (nested, 10_000),
    "nested100k.json": (nested, 100_000),
    "threads1k.json": (threads, 1000),
    "threads10k.json": (threads, 10_000),
    "names100k.json": (names, 100_000),
    "names1m.json": (names, 1_000_000),
}


def make_large(*arguments: str) -> None:
    tests = Path(__file__).resolve().parent.parent / "tests"
    command = [sys.executable, "-B", "-m", "fixtures.large", *arguments]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(tests)})


class Inputs:
    def __init__(self, work: Path, tools: str) -> None:
        self.work, self.tools = work, tools
        work.mkdir(parents=True, exist_ok=True)

    def totals_path(self, name: str) -> Path:
        """The totals are written last, so an input that has them is whole."""
        if MADE_BIG.get(name, "").startswith("tfprof"):
            return self.work / name / "totals.json"
        return self.work / (name.removesuffix(".gz") + ".totals.json")

    def totals(self, name: str) -> dict[str, int]:
        totals: dict[str, int] = json.loads(self.totals_path(name).read_text())
        return totals

    def path(self, name: str) -> Path:
        path = self.work / name
        if not path.exists() or not self.totals_path(name).exists():
            print(f"making {path}", file=sys.stderr)
            self.make(name, path)
        return path

    def make(self, name: str, path: Path) -> None:
        if name.endswith(".gz"):
            part = path.with_suffix(".part")
            with self.path(path.stem).open("rb") as plain, gzip.open(part, "wb", 6) as packed:
                shutil.copyfileobj(plain, packed)
            part.rename(path)
        elif name in MADE_BIG:
            kind, *options = MADE_BIG[name].split()
            if self.tools:
                maker = [sys.executable, f"{self.tools}/make-big"]
                subprocess.run([*maker, kind, str(path), *options], check=True, stdout=sys.stderr)
            else:
                make_large(kind, str(path), *options)
        else:
            write, size = MADE_HERE[name]
            totals = {"accelerator_ns": 0, "self_cpu_ns": 1000 * write(path, size)}
            self.totals_path(name).write_text(json.dumps(totals))
