"""Benchmark section: how soon each of the explorer's keys answers on the largest inputs."""

from collections.abc import Iterator

from bench_kit import Bench, Row
from bench_terminal import Explorer

FRAME_SECONDS = 1 / 60
BACK, FORWARD = "\x0f", "\x0e"

# What is timed, the keys that lead up to it, and the keys that are timed in turn.
ON_NODES = (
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
ON_EVENTS = (("The same op in the next view, 10M events", "vvv", "v"),)
ON_SIBLINGS = (("Move in a compared flame graph, 1M siblings", "F", "jk"),)


def time_keys(explorer: Explorer, keys: str) -> Row:
    before = explorer.cpu_seconds()
    explorer.settle(keys[0])
    work = explorer.cpu_seconds() - before
    explorer.settle((keys * 2)[1])
    answers = []
    for key in (keys * 10)[:10]:
        answers.append(explorer.press(key).first)
        explorer.settle()
    median, slowest = sorted(answers)[len(answers) // 2], max(answers)
    missed = "" if slowest <= FRAME_SECONDS else " **missed**"
    return [f"{1000 * median:.1f} ms", f"{1000 * slowest:.1f} ms{missed}", f"{1000 * work:.0f} ms"]


def frames(bench: Bench) -> Iterator[Row]:
    """Each key at 160x50, on 1M nodes unless it says otherwise: of 10 presses"""
    yield ["Key", "First answer: median", "Slowest (a frame is 16.7 ms)", "Work of the first press"]
    for name, compares, tries in (
        ("tf1m", False, ON_NODES),
        ("x10m.xplane.pb", False, ON_EVENTS),
        ("names1m.json", True, ON_SIBLINGS),
    ):
        if not bench.wants(name):
            continue
        path = bench.inputs.path(name)
        with Explorer(bench.opscope, path, *[f"--base={path}"] * compares) as explorer:
            for title, preparation, keys in tries:
                explorer.settle(preparation)
                yield [title, *time_keys(explorer, keys)]
