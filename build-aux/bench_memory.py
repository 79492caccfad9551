"""A large CUDA memory snapshot: its first table beside Python's pickle, and moving the moment."""

import random
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from bench_kit import RUNS, Bench, Row, at_least, at_most, measure
from bench_terminal import Explorer

BLOCKS, STEPS, STACKS = 1_000_000, 20, 4000
FRAME_SECONDS = 1 / 60
PEER = """
import pickle, sys
snapshot = pickle.load(open(sys.argv[1], "rb"))
print(sum(e["size"] for h in snapshot["device_traces"] for e in h if e["action"] == "alloc"))
"""


class Pickler:
    """Writes the opcodes that Python would for a snapshot, without the gigabytes of objects."""

    def __init__(self, out: BinaryIO) -> None:
        self.out, self.pending = out, bytearray()
        self.remembered = 0
        self.known: dict[str, bytes] = {}
        out.write(b"\x80\x04")

    def put(self, data: bytes, remembered: int = 0) -> None:
        self.pending += data
        self.remembered += remembered

    def flush(self) -> None:
        self.out.write(b"\x95" + struct.pack("<Q", len(self.pending)) + self.pending)
        self.pending.clear()

    def reference(self) -> bytes:
        """To the next value that is remembered."""
        number = self.remembered
        return b"h%c" % number if number < 256 else b"j" + struct.pack("<I", number)

    def key(self, word: str) -> None:
        if word in self.known:
            self.put(self.known[word])
        else:
            self.known[word] = self.reference()
            self.put(text(word), 1)


def text(word: str) -> bytes:
    return b"\x8c%c%s\x94" % (len(word), word.encode())


def integer(number: int) -> bytes:
    small = number < 2**31
    return b"J" + struct.pack("<i", number) if small else b"\x8a\x07" + number.to_bytes(7, "little")


def put_stacks(p: Pickler, chance: random.Random) -> list[bytes]:
    """Stacks of 37 to 48 shared frames, each as the opcodes that make its list."""
    frames = [("??", 0, f"c10::step{n}()") for n in range(40)]
    frames += [("??", 0, f"at::_ops::op{n}::call()") for n in range(60)]
    frames += [(f"/src/model{n % 9}.py", n, f"f{n % 50}") for n in range(400)]
    references = []
    p.key("frames")
    p.put(b"]\x94(", 1)
    for file, line, name in frames:
        references.append(p.reference())
        p.put(b"}\x94(", 1)
        for key, value in ("name", text(name)), ("filename", text(file)), ("line", integer(line)):
            p.key(key)
            p.put(value, key != "line")
        p.put(b"u")
    p.put(b"e")
    stacks = []
    for _ in range(STACKS):
        inner = references[: chance.randrange(29, 41)] + [references[chance.randrange(40, 100)]]
        outer = [references[100 + 50 * depth + chance.randrange(4)] for depth in range(7)]
        stacks.append(b"]\x94(" + b"".join(inner + outer) + b"e")
    return stacks


def history(chance: random.Random) -> Iterator[tuple[str, int, int]]:
    """Each step allocates its blocks, and releases them in reverse."""
    for _ in range(STEPS):
        blocks = [(2**46 + n * 2**21, chance.randrange(1, 2**21)) for n in range(BLOCKS // STEPS)]
        for address, size in blocks:
            yield "alloc", address, size
        for address, size in reversed(blocks):
            yield "free_requested", address, size
            yield "free_completed", address, size


def write_snapshot(path: Path) -> None:
    chance = random.Random(1)
    with open(path, "wb") as out:
        p = Pickler(out)
        p.put(b"}\x94(", 1)
        for empty in "segments", "action", "addr", "size", "stream", "time_us", "total_size":
            p.key(empty)
            p.put(b"]\x94", 1)
        stacks = put_stacks(p, chance)
        p.key("device_traces")
        p.put(b"]\x94]\x94(", 2)
        keys = [p.known[key] for key in ("action", "addr", "size", "stream", "time_us", "frames")]
        for n, (action, address, size) in enumerate(history(chance), 1):
            values = [text(action), integer(address), integer(size), b"K\0"]
            values += [integer(1_760_000_000_000_000 + 5 * n), chance.choice(stacks)]
            p.put(b"}\x94(" + b"".join(map(bytes.__add__, keys, values)) + b"u", 3)
            if n % 1000 == 0:
                p.put(b"e(")
            if len(p.pending) > 64 << 10:
                p.flush()
        p.put(b"eau.")
        p.flush()


def snapshots(bench: Bench) -> Iterator[Row]:
    """A CUDA memory snapshot of a million blocks"""
    yield ["Task", "opscope", "pickle.load and a sum", "Speed (target)", "Memory (target)"]
    if not bench.wants("snapshot"):
        return
    path = bench.inputs.work / "snapshot.pickle"
    if not path.exists():
        write_snapshot(path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    args = ["code", str(path), "--select=live_bytes,bytes", "--output=csv"]
    ours, root = min((bench.run_once(args) for _ in range(RUNS)), key=lambda run: run[0].seconds)
    theirs, total = measure([sys.executable, "-c", PEER, str(path)])
    if int(root["total_bytes"]) != int(total):
        sys.exit(f"snapshot: bytes is {root['total_bytes']}, and should be {total}")
    yield [
        f"First table of {path.stat().st_size / 1e6:,.0f} MB",
        str(ours),
        str(theirs),
        at_least(theirs.seconds / ours.seconds, 5),
        at_most(ours.megabytes / theirs.megabytes, 1),
    ]
    with Explorer(bench.opscope, path) as explorer:
        explorer.settle("7p")  # the end is the worst case: every block has to be looked at
        seconds = explorer.typical("<" * 21).last
    share = at_most(seconds / FRAME_SECONDS, 1)
    yield ["Moving the moment", f"{1000 * seconds:.1f} ms", "", f"of a frame, {share}", ""]
