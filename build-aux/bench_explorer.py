"""Benchmark section: how soon each of the explorer's keys answers on a million nodes."""

from collections.abc import Iterator

from bench_kit import Bench, Row
from bench_terminal import Explorer

FRAME_SECONDS = 1 / 60
BACK, FORWARD = "\x0f", "\x0e"

# What is timed, the keys that lead up to it, and the keys that are timed in turn.
KEYS = (
    ("Move, with meters and Details", "gEjj", "jk"),
    ("Page", "", "\x06\x02"),
    ("Zoom, and go back", "gj", "\r" + BACK),
    ("Back and forward", "\r", BACK + FORWARD),
    ("Next match, with its count", BACK + "/MatMul\r", "nN"),
    ("Meters off and on", "\x1b", "M"),
    ("Merge repeats", "", "R"),
    ("Bottom-up", "", "B"),
    ("Split by device", "", "D"),
    ("Sort", "", "S"),
)


def frames(bench: Bench) -> Iterator[Row]:
    """Each key at 1M nodes and 160x50: the median of 10"""
    yield ["Key", "First answer (a frame is 16.7 ms)", "Processor time of the first press"]
    if not bench.wants("tf1m"):
        return
    with Explorer(bench.opscope, bench.inputs.path("tf1m")) as explorer:
        for title, preparation, keys in KEYS:
            explorer.settle(preparation)
            before = explorer.cpu_seconds()
            explorer.settle(keys[0])
            work = explorer.cpu_seconds() - before
            explorer.settle((keys * 2)[1])
            answers = []
            for key in (keys * 10)[:10]:
                answers.append(explorer.press(key).first)
                explorer.settle()
            first = sorted(answers)[len(answers) // 2]
            missed = "" if first <= FRAME_SECONDS else " **missed**"
            yield [title, f"{1000 * first:.1f} ms{missed}", f"{1000 * work:.0f} ms"]
