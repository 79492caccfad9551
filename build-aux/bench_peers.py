"""usage: bench_peers.py tfprof|xspace|kineto PATH [--repeat]

Run under a Python that has the peer, this prints as JSON what its first table costs. The start of
Python and the imports count towards neither time nor memory. --repeat also times tfprof's views.
"""

import gc
import json
import os
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path
from typing import Any

# A peer's name, what makes its first table, and further things to time by their names.
Peer = tuple[str, Callable[[], object], dict[str, Callable[[], object]]]


def tfprof(folder: Path) -> Peer:
    version = import_module("tensorflow").__version__
    native = import_module("tensorflow.python.util._pywrap_tfprof")
    options = import_module("tensorflow.core.profiler.tfprof_options_pb2").OptionsProto

    def show(view: str) -> Callable[[], object]:
        roles = "account_type", "start_name", "show_name"
        everything = {f"{role}_regexes": [".*"] for role in roles}
        depth = 40 if view in ("op", "code") else 3
        asked = options(max_depth=depth, step=-1, order_by="micros", output="none", **everything)
        asked.select.extend(["micros", "bytes"])
        return lambda: native.Profile(view, asked.SerializeToString())

    def first_table() -> object:
        native.NewProfiler(*((folder / name).read_bytes() for name in ("graph.pb", "tfprof_log")))
        for step, path in enumerate(sorted(folder.glob("run_meta_*"))):
            native.AddStep(step, b"", path.read_bytes(), b"")
        return show("scope")()

    views = {view: show(view) for view in ("scope", "code", "graph", "op")}
    return f"tfprof in TensorFlow {version}", first_table, views


def xspace(path: Path) -> Peer:
    # Beside the rest of TensorFlow, some builds of the converter abort.
    package = util.find_spec("tensorflow")
    assert package and package.origin
    sys.path.append(str(Path(package.origin).parent / "python/profiler/internal"))
    convert = import_module("_pywrap_profiler_plugin").xspace_to_tools_data

    def first_table() -> None:
        if not convert([str(path.resolve())], "framework_op_stats", {})[1]:
            sys.exit("the converter refused the file")

    return "XProf converter in TensorFlow", first_table, {}


def kineto(path: Path) -> Peer:
    orjson = import_module("orjson")
    gc.disable()

    def first_table() -> object:
        events = orjson.loads(path.read_bytes())["traceEvents"]
        sums: Counter[str] = Counter()
        for event in events:
            sums[event.get("name")] += event.get("dur", 0)
        return sums, events  # so that freeing them is not timed

    return f"orjson {orjson.__version__}", first_table, {}


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    kept = work()
    seconds = time.perf_counter() - start
    del kept
    return seconds


def main(kind: str, path: str, *more: str) -> None:
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", NO_GCE_CHECK="true")
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # tfprof prints as it goes
    peers = {"tfprof": tfprof, "xspace": xspace, "kineto": kineto}
    name, first_table, others = peers[kind](Path(path))
    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    result: dict[str, Any] = {"peer": name, "seconds": seconds_of(first_table)}
    result["megabytes"] = (1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e6
    for view, work in others.items() if "--repeat" in more else ():
        work()
        result[view] = seconds_of(work)
    print(json.dumps(result), file=answer, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
