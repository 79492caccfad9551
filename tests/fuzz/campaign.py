"""usage: campaign.py FUZZER CPU_SECONDS [TARGET...]

Fuzzes each target in a folder of that name below the current one, where its corpus is kept for the
next run, and prints its executions and the share of its parser's lines that they reached.
`make check` replays found/TARGET/ beside this script: move there an input that shows a fault, or
one of the corpus that reaches code which the seeds do not.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import seeds
from harness import SOURCE

# The sources that each target is there for, as a regex for their paths below src/.
PARSERS = {
    "tfprof": "load/formats/tf/(?!bundle|checkpoint|crc32c)|syntax/wire",
    "text": "syntax/textproto",
    "trace": r"load/formats/(chrome/(?!execution_trace)|\w+\.c)|syntax/json(?!_writer)",
    "execution_trace": "load/formats/chrome/execution_trace|load/attribute/dataflow",
    "schedule": "load/attribute/|analysis/|advise/",
    "xla": "load/formats/xla/",
    "nsys": "load/formats/vendor/(nsys|sqlite)|syntax/database",
    "rocpd": "load/formats/vendor/(rocpd|sqlite)|syntax/database",
    "perfetto": "load/formats/vendor/perfetto",
    "summary": "load/summary/",
    "pickle": "syntax/pickle|load/formats/memory/snapshot",
    "jax_memory": "load/formats/memory/jax",
    "checkpoint": "load/formats/tf/(bundle|checkpoint)",
    "grpc": "capture/response",
    "config": "tui/theme|explore/(keys|startup)",
    "language": "query/(language|options|pattern)",
    "what_if": "query/what_if",
    "peaks": "analysis/peaks",
}
ROW = "{:16}{:>12}{:>8}{:>10}{:>16}"


def sources_of(target):
    root = SOURCE / "src"
    paths = root.glob("**/*.c")
    return [path for path in paths if re.match(PARSERS[target], str(path.relative_to(root)))]


def dictionary(target):
    """The parser's short strings, which hold the keys and names that it looks for."""
    shared = ("load/formats/args.h", "analysis/op_class.c", "query/options.c")
    paths = sources_of(target) + [SOURCE / "src" / name for name in shared]
    text = "".join(path.read_text("utf-8") for path in paths)
    words = set(re.findall(r'"[ !#$&-\[\]-~]{2,30}"', text))
    return "".join(word + "\n" for word in sorted(words) if not word.endswith('.h"'))


def coverage(fuzzer, folder, target):
    """How many lines of the parser all runs in the folder have reached."""
    merged = folder / "coverage.profdata"
    subprocess.check_call(["llvm-profdata", "merge", "-o", merged, *folder.glob("*.profraw")])
    export = ["llvm-cov", "export", "-summary-only", f"-instr-profile={merged}", fuzzer]
    files = json.loads(subprocess.check_output(export + sources_of(target)))["data"][0]
    return "{percent:.1f}% of {count}".format(**files["totals"]["lines"])


def fuzz(fuzzer, seconds, target):
    folder = Path(target).resolve()
    inputs = seeds.lay_out(folder, target)
    (folder / "corpus").mkdir(exist_ok=True)
    (folder / "words").write_text(dictionary(target))
    longest = max(path.stat().st_size for path in inputs[0].iterdir())
    # With so many features, the entropic schedule would take nearly all of the time.
    options = f"-max_len={longest + 500} -timeout=60 -dict=words -entropic=0 -print_final_stats=1"
    settings = {"FUZZ_TARGET": target, "FUZZ_SECONDS": seconds, "OPSCOPE_THREADS": "1"}
    with open(folder / "fuzz.log", "w") as log:
        child = subprocess.Popen(
            [fuzzer, *options.split(), "-print_funcs=0", "-reload=0", "corpus", *inputs],
            cwd=folder,
            env=dict(os.environ, **settings, LLVM_PROFILE_FILE="%m.profraw"),
            stderr=log,
        )
        _, status, usage = os.wait4(child.pid, 0)
    found = re.search(rb"executed_units: (\d+)", (folder / "fuzz.log").read_bytes())
    runs, cpu = int(found[1]) if found else 0, usage.ru_utime + usage.ru_stime
    lines = f"  FAILED; see {folder}/fuzz.log" if status else coverage(fuzzer, folder, target)
    print(ROW.format(target, f"{runs:,}", f"{cpu:.0f}", f"{runs / cpu:,.0f}", lines), flush=True)
    return status


if __name__ == "__main__":
    fuzzer, seconds, *targets = sys.argv[1:]
    print(ROW.format("target", "executions", "CPU s", "a second", "parser's lines"), flush=True)
    sys.exit(any([fuzz(Path(fuzzer).resolve(), seconds, name) for name in targets or seeds.SEEDS]))
