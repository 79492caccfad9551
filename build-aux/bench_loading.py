"""Benchmark sections: from the files to the first table."""

from collections.abc import Iterator

from bench_kit import Bench, Cost, Row, at_least, at_most


def opening(bench: Bench) -> Iterator[Row]:
    """From the files to the first table"""
    yield ["Input", "opscope", "Peer", "Peer's cost", "Faster (target)", "Less memory (target)"]
    for name, title, faster, smaller in (
        ("tf100k", "tfprof, 100k nodes x 5 steps", 100, 15),
        ("tf1m", "tfprof, 1M nodes x 1 step", 60, 15),
        ("x1m.xplane.pb", "XSpace, 1M events", 50, 15),
        ("x10m.xplane.pb", "XSpace, 10M events", 50, 15),
        ("k100.json", "PyTorch, 100 MB", 18, 35),
        ("k1000.json", "PyTorch, 1 GB", 18, 35),
    ):
        if not bench.wants(name):
            continue
        ours, peer = bench.first_table(name, median_of=5), bench.peer(name)
        if "seconds" not in peer:
            yield [title, str(ours), "failed" if peer else "not run", "", "", ""]
            continue
        theirs = Cost(peer["seconds"], peer["megabytes"])
        yield [
            title,
            str(ours),
            peer["peer"],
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


def scaling(bench: Bench) -> Iterator[Row]:
    """Ten times the input"""
    yield ["More", "Small", "Large", "Time (at most)", "Memory (at most)"]
    for title, small, large, *view in (
        ("nodes, 100k to 1M", "tf100k1", "tf1m"),
        ("XSpace events, 1M to 10M", "x1m.xplane.pb", "x10m.xplane.pb"),
        ("PyTorch events, 100 MB to 1 GB", "k100.json", "k1000.json"),
        ("steps, 200 to 2,000", "steps200", "steps2000"),
        ("ranks, 10 to 100", "ranks10", "ranks100"),
        ("threads that run at once, 1k to 10k", "threads1k.json", "threads10k.json"),
        ("depth of a graph, 10k to 100k", "chain10k", "chain", "graph"),
        ("depth of nesting, 10k to 100k", "nested10k.json", "nested100k.json", "scope"),
        ("distinct names, 100k to 1M", "names100k.json", "names1m.json"),
    ):
        if bench.wants(large):
            a, b = bench.first_table(small, *view), bench.first_table(large, *view)
            ratios = b.seconds / a.seconds, b.megabytes / a.megabytes
            yield [title, str(a), str(b), *(at_most(ratio, 12) for ratio in ratios)]
