"""usage: campaign.py BUILDS EXECUTIONS CPU_SECONDS [TARGET...]

Fuzzes each target until it has had so many executions or so much processor time, in a folder of its
name below the current one, where the next run goes on from its corpus and its tally. BUILDS holds:

    fuzz   has ASan, UBSan and line coverage. It takes the first twentieth of the time, with
           inputs as long as the seeds, and at the end runs the whole corpus again
    quick  is ten times as fast. It traps on undefined arithmetic and keeps inputs small

It prints the executions and the share of the parser's lines that the corpus reaches. `make check`
replays found/TARGET/ beside this script: move there an input that shows a fault.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import seeds
from harness import SOURCE


class Target(NamedTuple):
    parser: str  # the sources that it is there for, as a regex for their paths below src/
    small: int  # the longest input of the quick build


TARGETS = {
    "tfprof": Target("load/formats/tf/(?!bundle|checkpoint|crc32c)|syntax/wire", 500),
    "text": Target("syntax/textproto", 200),
    "trace": Target(
        r"load/formats/(chrome/(?!execution_trace|chrome_split)|\w+\.c)|syntax/json(?!_writer)", 400
    ),
    "execution_trace": Target("load/formats/chrome/execution_trace|load/attribute/dataflow", 600),
    "schedule": Target("load/attribute/|analysis/|advise/", 120),
    "xla": Target("load/formats/xla/", 500),
    "nsys": Target("load/formats/vendor/(nsys\\.c|sqlite)|syntax/database", 7000),
    "rocpd": Target("load/formats/vendor/(rocpd|sqlite)|syntax/database", 8000),
    "perfetto": Target("load/formats/vendor/perfetto", 250),
    "summary": Target("load/summary/", 7000),
    "pickle": Target("syntax/pickle|load/formats/memory/snapshot", 600),
    "jax_memory": Target("load/formats/memory/jax", 250),
    "checkpoint": Target("load/formats/tf/(bundle|checkpoint)", 400),
    "grpc": Target("capture/response", 700),
    "config": Target("tui/theme|explore/config", 90),
    "language": Target("query/(language|options|pattern)", 50),
    "what_if": Target("query/what_if", 40),
    "peaks": Target("analysis/peaks", 40),
}
ROW = "{:16}{:>12}{:>12}{:>8}{:>16}"
# With so many features, the entropic schedule would take nearly all of the time.
OPTIONS = """-timeout=0 -report_slow_units=1000 -dict=words -entropic=0 -print_final_stats=1
-print_funcs=0 -reload=0"""


class Failed(Exception):
    pass


def sources_of(target):
    root = SOURCE / "src"
    parser = TARGETS[target].parser
    return [path for path in root.glob("**/*.c") if re.match(parser, str(path.relative_to(root)))]


def dictionary(target):
    """The parser's short strings, which hold the keys and names that it looks for."""
    shared = ("load/formats/args.h", "analysis/op_class.c", "query/options.c")
    paths = sources_of(target) + [SOURCE / "src" / name for name in shared]
    text = "".join(path.read_text("utf-8") for path in paths)
    words = set(re.findall(r'"[ !#$&-\[\]-~]{2,30}"', text))
    return "".join(word + "\n" for word in sorted(words) if not word.endswith('.h"'))


def coverage(fuzzer, folder, target):
    """How many lines of the parser the last run in the folder reached."""
    merged = folder / "coverage.profdata"
    subprocess.check_call(["llvm-profdata", "merge", "-o", merged, folder / "default.profraw"])
    export = ["llvm-cov", "export", "-summary-only", f"-instr-profile={merged}", fuzzer]
    files = json.loads(subprocess.check_output(export))["data"][0]["files"]
    own = tuple(str(path.relative_to(SOURCE)) for path in sources_of(target))
    lines = [file["summary"]["lines"] for file in files if file["filename"].endswith(own)]
    count = sum(file["count"] for file in lines)
    return f"{sum(file['covered'] for file in lines) / count:.1%} of {count}"


def run(fuzzer, folder, seconds, arguments):
    """Adds the executions and their processor time to the build's tally, even if one fails."""
    settings = {"FUZZ_TARGET": folder.name, "FUZZ_SECONDS": str(seconds), "OPSCOPE_THREADS": "1"}
    with open(folder / "fuzz.log", "w") as log:
        command = [fuzzer, *OPTIONS.split(), *arguments]
        child = subprocess.Popen(command, cwd=folder, env=os.environ | settings, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    runs = re.search(rb"executed_units: (\d+)", (folder / "fuzz.log").read_bytes())
    if seconds and runs:
        with open(folder / f"{fuzzer.parents[2].name}.tally", "a") as out:
            print(int(runs[1]), round(usage.ru_utime + usage.ru_stime), file=out)
    if status:
        raise Failed(f"{folder.name} FAILED; see {folder}/fuzz.log")


def tally(folder, build="*"):
    lines = [line.split() for path in folder.glob(f"{build}.tally") for line in path.open()]
    return sum(int(runs) for runs, _ in lines), sum(int(seconds) for _, seconds in lines)


def run_until(fuzzer, folder, executions, seconds, arguments):
    runs, spent = tally(folder)
    while runs < executions and spent < seconds:
        run(fuzzer, folder, seconds - spent, [f"-runs={executions - runs}", *arguments])
        runs, spent = tally(folder)


def fuzz(builds, executions, seconds, target):
    checked, quick = (builds / name / "tests/fuzz/fuzzer" for name in ("fuzz", "quick"))
    folder = Path(target).resolve()
    inputs = ["corpus", "small", *seeds.lay_out(folder, target)]
    seeds.write(folder / "small", seeds.small_inputs(target))
    (folder / "corpus").mkdir(exist_ok=True)
    (folder / "words").write_text(dictionary(target))
    longest = max(path.stat().st_size for path in inputs[2].iterdir()) + 500
    run_until(checked, folder, executions // 20, seconds // 20, [f"-max_len={longest}", *inputs])
    run_until(quick, folder, executions, seconds, [f"-max_len={TARGETS[target].small}", *inputs])
    run(checked, folder, 0, ["-runs=0", *inputs])
    (runs, spent), (sanitized, _) = tally(folder), tally(folder, "fuzz")
    lines = coverage(checked, folder, target)
    return ROW.format(target, f"{runs:,}", f"{sanitized:,}", spent, lines)


def main(builds, executions, seconds, *targets):
    print(ROW.format("target", "executions", "under ASan", "CPU s", "parser's lines"), flush=True)
    status = 0
    for target in targets or TARGETS:
        try:
            print(fuzz(Path(builds).resolve(), int(executions), int(seconds), target), flush=True)
        except Failed as failure:
            print(failure, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
