"""Benchmark sections: the files of many ranks."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bench_kit import Bench, Row, at_least, best_of


def copies(bench: Bench, name: str, count: int) -> Path:
    """A folder with one PyTorch trace under each of several ranks' numbers."""
    folder = bench.inputs.work / f"{Path(name).stem}x{count}"
    if not folder.exists():
        part = folder.with_suffix(".part")
        part.mkdir(exist_ok=True)
        for rank in range(count):
            with bench.inputs.path(name).open("rb") as source:
                with (part / f"rank{rank}.json").open("wb") as copy:
                    ranked = b'"rank": %d, "world_size": %d' % (rank, count)
                    copy.write(source.read(4096).replace(b'"rank": 0, "world_size": 1', ranked))
                    shutil.copyfileobj(source, copy)
        part.rename(folder)
    return folder


def cores(bench: Bench) -> Iterator[Row]:
    """Several files on one core and on two"""
    yield ["Input", "One core", "Two cores", "Faster (target)"]
    if bench.wants("k100x8"):
        command = [bench.opscope, "op", str(copies(bench, "k100.json", 8)), "--output=csv"]
        one, table = best_of(["taskset", "-c", "0", *command])
        two, same = best_of(["taskset", "-c", "0,1", *command])
        if table != same:
            raise SystemExit("one core and two give different tables")
        faster = at_least(one.seconds / two.seconds, 1.7)
        yield ["PyTorch, 8 files of 100 MB", str(one), str(two), faster]
