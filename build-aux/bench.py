"""Times opscope beside its peers, checks its answers, and prints the ratios as Markdown.

Times are elapsed, with the files in the page cache. opscope's is from the start of its process: the
median of five runs in the first section, and else the best of a few. A peer's is one run, less the
start of Python and its imports. A peer that is not installed is left out. Peak memory comes from
GNU time. A wrong answer stops the run; a missed target is marked.
"""

import argparse
import importlib
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from bench_kit import Bench, Row

# Each section is MODULE.FUNCTION. The function takes a Bench, and yields its table's headings and
# then its rows, each if bench.wants(its input). Its docstring is its title.
SECTIONS = [
    "bench_loading.opening",
    "bench_loading.gzipped",
    "bench_answers.patterns",
    "bench_answers.keys",
    "bench_explorer.frames",
    "bench_answers.typing",
    "bench_loading.scaling",
    "bench_advice.advice",
    "bench_critical.critical",
    "bench_kernels.kernels",
    "bench_vendors.nsight",
    "bench_memory.snapshots",
    "bench_ranks.cores",
    "bench_ranks.large_ranks",
    "bench_ranks.many_ranks",
    "bench_recording.recording",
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
    sections = ", ".join(section.split(".")[1] for section in SECTIONS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opscope")
    parser.add_argument("--tools", default="", help="a folder whose make-big makes the profiles")
    parser.add_argument("--work", required=True, help="where the inputs are kept (13 GB)")
    parser.add_argument("--only", default="", help=f"sections ({sections}) or inputs (tf100k...)")
    parser.add_argument("--tf-python", default="", help="one with TensorFlow, if not this one")
    parser.add_argument("--orjson-python", default="", help="one with orjson, and PyTorch")
    parser.add_argument("--baseline", default="", help="an earlier build, to compare with")
    args = parser.parse_args()
    bench = Bench(args)
    print(f"Machine: {describe_machine()}")
    for section in SECTIONS:
        module, bench.section = section.split(".")
        rows = getattr(importlib.import_module(module), bench.section)
        print_section(rows.__doc__, rows(bench))


if __name__ == "__main__":
    main()
