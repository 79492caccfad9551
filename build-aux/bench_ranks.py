"""Benchmark sections: the files of many ranks."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench_inputs import make_large
from bench_kit import Bench, Cost, Row, at_least, at_most, best_of, in_turns, measure

# With these, each rank has about 10 MB, gzipped.
JOB = ["--layers=64", "--steps=128", "--slow=77"]
# Sums durations by name, with no nesting or matching, which flatters the peer.
ORJSON = """
import collections, gc, gzip, sys, orjson
gc.disable()
sums = collections.defaultdict(float)
for path in sys.argv[1:]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        for event in orjson.loads(file.read())["traceEvents"]:
            sums[event.get("name")] += event.get("dur", 0)
"""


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


def job(bench: Bench, ranks: int) -> Path:
    folder = bench.inputs.work / f"job{ranks}"
    if not (folder / "truth.json").exists():
        print(f"making {folder}", file=sys.stderr)
        make_large("job", str(folder), f"--ranks={ranks}", *JOB)
    return folder


def orjson(bench: Bench, files: list[Path]) -> Cost | None:
    python = bench.pythons["kineto"]
    return measure([python, "-c", ORJSON, *map(str, files)])[0] if python else None


def beside(ours: Cost, theirs: Cost | None) -> list[str]:
    return [str(theirs), f"{theirs.seconds / ours.seconds:.1f}x"] if theirs else ["not run", ""]


def cores(bench: Bench) -> Iterator[Row]:
    """Several files on one core and on two"""
    yield ["Input", "One core", "Two cores", "Faster (target)"]
    if bench.wants("k100x8"):
        command = [bench.opscope, "op", str(copies(bench, "k100.json", 8)), "--output=csv"]
        pinned = [["taskset", "-c", cpus, *command] for cpus in ("0", "0,1")]
        (one, table), (two, same) = in_turns(pinned, 10)
        if table != same:
            sys.exit("one core and two give different tables")
        faster = at_least(one.seconds / two.seconds, 1.7)
        yield ["PyTorch, 8 files of 100 MB", str(one), str(two), faster]


def large_ranks(bench: Bench) -> Iterator[Row]:
    """16 ranks of 200 MB, with --select=micros"""
    yield ["Command", "opscope", "Against", "Its cost", "Faster (target)"]
    if not bench.wants("k200x16"):
        return
    folder = copies(bench, "k200.json", 16)
    table = ["op", "--select=micros", "--output=csv"]
    ours, _ = best_of([bench.opscope, *table, str(folder)])
    if bench.baseline:
        old, _ = best_of([bench.baseline, *table, str(folder)])
        faster = at_least(old.seconds / ours.seconds, 1.7)
        yield ["All ranks", str(ours), "the baseline build", str(old), faster]
    yield ["All ranks", str(ours), "orjson", *beside(ours, orjson(bench, list(folder.iterdir())))]
    one, rows = best_of([bench.opscope, *table, str(folder), "--rank=3"])
    alone, same = best_of([bench.opscope, *table, str(folder / "rank3.json")])
    if rows != same:
        sys.exit("--rank=3 and that rank's file give different tables")
    faster = at_least(alone.seconds / one.seconds, 0.9)
    yield ["--rank=3", str(one), "its file alone", str(alone), faster]


def check_job(bench: Bench, summary: Path, folder: Path) -> None:
    truth = json.loads((folder / "truth.json").read_text())
    table = ["op", str(summary), "--step=all", "--select=accelerator_micros,wait_micros"]
    wanted = [
        ("all", "total_accelerator_micros", truth["accelerator_micros"]),
        ("all", "total_wait_micros", sum(truth["wait_micros"])),
        *((rank, "total_wait_micros", truth["wait_micros"][rank]) for rank in (0, 76, 77)),
    ]
    for rank, column, value in wanted:
        found = float(bench.run_once([*table, f"--rank={rank}", "--output=csv"])[1][column])
        if abs(found - value) > 0.01 * value + 1:
            sys.exit(f"{summary}: rank {rank}: {column} is {found}, and should be {value}")
    _, advice = measure([bench.opscope, "advise", str(summary)])
    if f"rank {truth['slow_rank']} straggles" not in advice:
        sys.exit(f"{summary}: the slow rank is not named")


def many_ranks(bench: Bench) -> Iterator[Row]:
    """Many ranks of 10 MB, gzipped, to the explorer's first screen"""
    yield ["Input", "opscope", "Against", "Its cost", "Ratio (target)"]
    if not bench.wants("job1024"):
        return
    script = bench.inputs.work / "first-screen"
    script.write_text("display\n")
    explore = [bench.opscope, f"--script={script}"]
    small, large = job(bench, 128), job(bench, 1024)
    few, many = best_of([*explore, str(small)])[0], measure([*explore, str(large)])[0]
    peer = orjson(bench, list(small.glob("*/*.gz")))
    yield ["128 ranks", str(few), "orjson", *beside(few, peer)]
    ratios = many.seconds / few.seconds, many.megabytes / few.megabytes
    growth = f"time {at_most(ratios[0], 8.8)}, memory {at_most(ratios[1], 8)}"
    yield ["1,024 ranks", str(many), "128 ranks", str(few), growth]
    yield ["1,024 ranks", str(many), "500 MB", "", at_most(many.megabytes / 500, 1)]

    summary = large.with_suffix(".opscope")
    making, _ = measure([bench.opscope, "summarize", str(large), f"--output={summary}"])
    check_job(bench, summary, large)
    # A gzip ends with the size of its content.
    inflated = sum(int.from_bytes(f.read_bytes()[-4:], "little") for f in large.glob("*/*.gz"))
    size = summary.stat().st_size
    made, share = f"{size / 1e6:.1f} MB, made in {making}", f"{100 * size / inflated:.2f}% (1%)"
    yield ["Their summary", made, "the traces", f"{inflated / 1e6:,.0f} MB", share]
    opened, _ = best_of([*explore, str(summary)])
    time = at_most(opened.seconds / many.seconds, 0.1)
    yield ["Their summary", str(opened), "the traces", str(many), time]
