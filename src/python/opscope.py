"""Recording, the explorer, and tfprof's Python API, on top of the opscope program.

    with opscope.record():
        train()
    pandas.DataFrame(opscope.rows("opscope-logs", "code"))

    profiler = opscope.Profiler(session.graph)
    profiler.add_step(step, run_metadata)
    print(profiler.profile_name_scope(opscope.FLOAT_OPS_OPTIONS).total_float_ops)
    opscope.explore(profiler)

A graph, a RunMetadata or an op log may also be given as a message, as its bytes, or as a path.
TensorFlow is imported only for a live graph. All figures come from the program.
"""

from __future__ import annotations

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import weakref
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Dict, Iterator, Mapping, NamedTuple

__all__ = [
    "ALL_ADVICE",
    "FLOAT_OPS_OPTIONS",
    "PRINT_ALL_TIMING_MEMORY",
    "TRAINABLE_VARS_PARAMS_STAT_OPTIONS",
    "Advice",
    "Checker",
    "Error",
    "Node",
    "Profiler",
    "Recording",
    "Shape",
    "TensorValue",
    "advise",
    "explore",
    "findings",
    "profile",
    "record",
    "rows",
    "write_op_log",
]

Options = Mapping[str, Any]


def _preset(**changes: Any) -> Dict[str, Any]:
    return {
        "max_depth": 10000,
        "min_bytes": 0,
        "min_micros": 0,
        "min_params": 0,
        "min_float_ops": 0,
        "min_occurrence": 0,
        "order_by": "name",
        "account_type_regexes": [".*"],
        "start_name_regexes": [".*"],
        "trim_name_regexes": [],
        "show_name_regexes": [".*"],
        "hide_name_regexes": [],
        "account_displayed_op_only": True,
        "step": -1,
        "output": "stdout",
        **changes,
    }


TRAINABLE_VARS_PARAMS_STAT_OPTIONS = _preset(
    account_type_regexes=["_trainable_variables"], select=["params"]
)
FLOAT_OPS_OPTIONS = _preset(min_float_ops=1, order_by="float_ops", select=["float_ops"])
PRINT_ALL_TIMING_MEMORY = _preset(min_bytes=1, min_micros=1, select=["micros", "bytes"])
ALL_ADVICE: Dict[str, Dict[str, str]] = {
    "ExpensiveOperationChecker": {},
    "AcceleratorUtilizationChecker": {},
    "JobChecker": {},
    "OperationChecker": {},
}

# In tfprof's Python API, unlike its command line, a list that is left out is empty.
_EMPTY_LISTS: Options = {"select": [], **{key: [] for key in _preset() if key.endswith("_regexes")}}
# The program's metrics, and tfprof's fields for them.
_FIELDS = {
    "micros": "exec_micros",
    "accelerator_micros": "accelerator_exec_micros",
    "cpu_micros": "cpu_exec_micros",
    "bytes": "requested_bytes",
    "peak_bytes": "peak_bytes",
    "residual_bytes": "residual_bytes",
    "output_bytes": "output_bytes",
    "params": "parameters",
    "float_ops": "float_ops",
    "run_count": "run_count",
    "occurrence": "definition_count",
}
_TEXTS = ("device", "op_types", "shape", "input_shapes", "nodes")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_OP_LOG = "tfprof_log"


class Error(RuntimeError):
    """The program is missing, or it failed and this is what it said."""


class Dim(NamedTuple):
    size: int  # -1 if unknown


@dataclass
class Shape:
    """A TensorShapeProto."""

    dim: list[Dim] = field(default_factory=list)
    unknown_rank: bool = False

    @staticmethod
    def parse(text: str) -> Shape:
        if text == "unknown":
            return Shape(unknown_rank=True)
        return Shape([Dim(int(size)) for size in text.split("x")])


@dataclass
class TensorValue:
    """A TFProfTensorProto. It is empty, as tfprof's is: this API reads no checkpoint."""

    dtype: int = 0
    value_double: list[float] = field(default_factory=list)
    value_int64: list[int] = field(default_factory=list)
    value_str: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Node:
    """A row, with the fields of tfprof's GraphNodeProto and MultiGraphNodeProto."""

    name: str
    exec_micros: int
    accelerator_exec_micros: int
    cpu_exec_micros: int
    requested_bytes: int
    peak_bytes: int
    residual_bytes: int
    output_bytes: int
    parameters: int
    float_ops: int
    run_count: int
    definition_count: int
    total_exec_micros: int
    total_accelerator_exec_micros: int
    total_cpu_exec_micros: int
    total_requested_bytes: int
    total_peak_bytes: int
    total_residual_bytes: int
    total_output_bytes: int
    total_parameters: int
    total_float_ops: int
    total_run_count: int
    total_definition_count: int
    devices: list[str]
    op_types: list[str]
    children: list[Node] = field(default_factory=list, repr=False)
    # In the scope and graph views.
    shapes: list[Shape] = field(default_factory=list)
    input_shapes: dict[int, Shape] = field(default_factory=dict)
    tensor_value: TensorValue = field(default_factory=TensorValue, repr=False)
    # In the op and code views: the nodes that make up the row's own figures.
    graph_nodes: list[Node] = field(default_factory=list, repr=False)

    def walk(self) -> Iterator[Node]:
        """This row and all below it, in printed order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))


@dataclass
class Checker:
    reports: list[str] = field(default_factory=list)


@dataclass
class Advice:
    """tfprof's AdviceProto."""

    checkers: dict[str, Checker] = field(default_factory=dict)


def _program() -> str:
    """$OPSCOPE, or the program that was built or installed with this module, or the one on PATH."""
    here = Path(__file__).resolve().parent
    places = [os.environ.get("PATH", os.defpath)]
    if here.match("src/python"):
        places.insert(0, str(here.parents[1]))
    elif here.match("lib*/python*/*-packages"):
        places.insert(0, str(here.parents[2] / "bin"))
    name = os.environ.get("OPSCOPE") or "opscope"
    found = shutil.which(name, path=os.pathsep.join(places))
    if not found:
        raise Error(f"cannot find the program {name}; put it on PATH, or its path in $OPSCOPE")
    return found


def _run(*arguments: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [_program(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise Error(done.stderr.strip() or f"opscope ended with status {done.returncode}")
    return done


def _show(done: subprocess.CompletedProcess[str]) -> None:
    """Prints through Python, so that a notebook shows it."""
    sys.stderr.write(done.stderr)
    sys.stdout.write(done.stdout)


def _flags(options: Options) -> list[str]:
    def text(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, (list, tuple, set)):
            joint = ";" if name == "what_if" else ","
            return _regex_list(value) if name.endswith("_regexes") else joint.join(value)
        return str(value)

    return [f"--{name}={text(name, value)}" for name, value in options.items()]


def _regex_list(regexes: Any) -> str:
    """The program splits a list at each comma but that of a repeat after a leading (?"""

    def spell(regex: str) -> str:
        token = r"(\{\d+,\d*\})|\\.|,"
        regex = re.sub(token, lambda m: m[1] or (r"\x2c" if "," in m[0] else m[0]), regex)
        return f"(?:{regex})" if "," in regex else regex

    return ",".join(map(spell, regexes))


def _table(*arguments: str, warn: bool = False) -> list[dict[str, Any]]:
    """CSV, unlike JSON, can be read at any depth. It keeps a spreadsheet from running a cell."""
    done = _run(*arguments, "--output=csv")
    sys.stderr.write(done.stderr if warn else "")
    csv.field_size_limit(max(csv.field_size_limit(), len(done.stdout)))
    return [
        {key: re.sub(r"^'(?= *[=+@-])", "", cell) for key, cell in row.items()}
        for row in csv.DictReader(io.StringIO(done.stdout))
    ]


def _items(cell: str) -> list[str]:
    return [*filter(None, cell.split("|"))]


def _rows(command: list[str], settings: Options, nodes: Mapping[str, Node] | None = None) -> Node:
    """With `nodes`, the view's rows are groups of those."""
    path: list[Node] = []
    for row in _table(*command, *_flags({**settings, "select": [*_FIELDS, *_TEXTS]})):
        figures: dict[str, Any] = {
            prefix + name: int(row[prefix + metric].partition(".")[0])
            for metric, name in _FIELDS.items()
            for prefix in ("", "total_")
        }
        devices, types = _items(row["device"]), _items(row["op_types"])
        node = Node(row["name"], **figures, devices=devices, op_types=types)
        if nodes is None:
            node.shapes = [*map(Shape.parse, _items(row["shape"]))]
            inputs = (item.partition(":") for item in _items(row["input_shapes"]))
            node.input_shapes = {int(slot): Shape.parse(shape) for slot, _, shape in inputs}
        else:
            node.graph_nodes = [nodes[name] for name in _items(row["nodes"]) if name in nodes]
        del path[int(row["depth"]) :]
        if path:
            path[-1].children.append(node)
        path.append(node)
    return path[0]


def _alone(node: Node) -> Node:
    totals = {f"total_{name}": getattr(node, name) for name in _FIELDS.values()}
    return replace(node, **totals, children=[])


def _chain(root: Node, command: list[str], settings: Options) -> None:
    """Gives the op view tfprof's shape, in which an op's totals include all the ops after it."""
    shown = accounted = root.children
    if not settings.get("account_displayed_op_only"):
        kept = {key: settings[key] for key in settings if not key.startswith("min_")}
        unfiltered = {key: value for key, value in _preset().items() if "_name_" in key}
        accounted = _rows(command, {**kept, **unfiltered, "max_depth": 10**9}, {}).children
    by_name, rest = {op.name: op for op in shown}, dict.fromkeys(_FIELDS.values(), 0)
    for op in reversed(accounted):
        for name in rest:
            rest[name] += getattr(op, name)
            setattr(by_name.get(op.name, op), f"total_{name}", rest[name])
    for index, row in enumerate([root, *shown]):
        row.children = shown[index : index + 1]


def _reports(checker: str, lines: list[str]) -> list[str]:
    """Each line is a report, except that tfprof makes one of each list of expensive things."""
    if checker != "ExpensiveOperationChecker":
        return lines
    lists: dict[str, list[str]] = {"operation type": [], "graph node": [], "code": []}
    for line in lines:
        top = re.match(r"top \d+ (operation type|graph node): ", line)
        lists[top[1] if top else "code"].append(line)
    return ["\n".join(lines) for lines in lists.values()]


def _serialized(source: Any) -> bytes:
    if isinstance(source, (str, os.PathLike)):
        return Path(source).read_bytes()
    return source if isinstance(source, bytes) else bytes(source.SerializeToString())


def _or_default(graph: Any) -> Any:
    tf = sys.modules.get("tensorflow")
    if graph is None and tf and not tf.executing_eagerly():
        return tf.compat.v1.get_default_graph()
    return graph


def _is_live(graph: Any) -> bool:
    return hasattr(graph, "as_graph_def")


def write_op_log(
    graph: Any, log_dir: Any, op_log: Any = None, run_meta: Any = None, add_trace: bool = True
) -> None:
    """Writes LOG_DIR/tfprof_log: op_log, with the graph's flops, trainables and code traces.

    run_meta completes the graph's shapes. Only a live graph has anything to add.
    """
    graph = _or_default(graph)
    if not _is_live(graph):
        Path(log_dir, _OP_LOG).write_bytes(b"" if op_log is None else _serialized(op_log))
        return
    tf = import_module("tensorflow").compat.v1
    if op_log is not None:  # a copy, since TensorFlow adds to it
        op_log = tf.profiler.OpLogProto.FromString(_serialized(op_log))
    if run_meta is not None and not isinstance(run_meta, tf.RunMetadata):
        run_meta = tf.RunMetadata.FromString(_serialized(run_meta))
    tf.profiler.write_op_log(graph, os.fspath(log_dir), op_log, run_meta, add_trace)


class Profiler:
    """Gathers steps of one graph. Any number of profilers may exist at once."""

    def __init__(self, graph: Any = None, op_log: Any = None) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="opscope-"))
        weakref.finalize(self, _remove, self._folder, os.getpid())
        self._graph = _or_default(graph)
        self._op_log = None if op_log is None else _serialized(op_log)
        self._steps: set[int] = set()

    def _write_graph(self, run_meta: Any) -> None:
        write_op_log(self._graph, self._folder, self._op_log, run_meta)
        graph = self._graph.as_graph_def(add_shapes=True) if _is_live(self._graph) else self._graph
        (self._folder / "graph").write_bytes(b"" if graph is None else _serialized(graph))

    def add_step(self, step: int, run_meta: Any) -> None:
        """Adds a session run. Runs that share a number make one step."""
        data = _serialized(run_meta)
        self._write_graph(run_meta)
        with open(self._folder / f"step_{step}", "ab") as file:  # joined messages merge
            file.write(data)
        self._steps.add(step)

    def profile_name_scope(self, options: Options) -> Node:
        return self._profile("scope", options)

    def profile_python(self, options: Options) -> Node:
        return self._profile("code", options)

    def profile_graph(self, options: Options) -> Node:
        return self._profile("graph", options)

    def profile_operations(self, options: Options) -> Node:
        """As in tfprof, each op is the only child of the one before it."""
        return self._profile("op", options)

    def advise(self, options: Options | None = None) -> Advice:
        """Prints and returns the findings of the checkers that are keys of `options`."""
        advice = Advice()
        done = _run("advise", *self._input_flags())
        sys.stderr.write(done.stderr)
        _, *parts = re.split(r"^(\w+Checker):$", done.stdout, flags=re.MULTILINE)
        for checker, text in zip(parts[::2], parts[1::2]):
            if checker in (ALL_ADVICE if options is None else options):
                lines = [line for line in text.split("\n") if line]
                advice.checkers[checker] = Checker(_reports(checker, lines))
                print(f"\n{checker}:", *lines, sep="\n")
        return advice

    def _inputs(self) -> dict[str, list[str]]:
        """The files that hold anything, by the program's flags for them."""
        if not self._steps:
            self._write_graph(None)
        names = {"graph_path": "graph", "op_log_path": _OP_LOG}
        paths = {flag: self._folder / name for flag, name in names.items()}
        inputs = {flag: [str(path)] for flag, path in paths.items() if path.stat().st_size}
        if self._steps:
            inputs["run_meta_path"] = [f"{self._folder}/step_{n}" for n in sorted(self._steps)]
        if not inputs:
            raise Error("there is nothing to profile; give a graph or add a step")
        return inputs

    def _input_flags(self) -> list[str]:
        return [f"--{flag}={','.join(paths)}" for flag, paths in self._inputs().items()]

    def _profile(self, view: str, options: Options) -> Node:
        settings = {**_EMPTY_LISTS, **options}
        output, dump = settings.pop("output", "stdout"), settings.pop("dump_to_file", "")
        step, steps = settings.get("step", -1), sorted(self._steps)
        if step >= 0 and step not in steps:
            raise Error(f"step {step} was not added; the steps are {steps}")
        settings["step"] = steps.index(step) if step >= 0 else -1  # the program counts from 0
        command = [view, *self._input_flags()]
        self._report(command + _flags(settings), f"file:outfile={dump}" if dump else output)

        nodes = None
        if view in ("op", "code"):
            every = _preset(step=settings["step"], max_depth=10**9)
            del every["output"]
            nodes = {n.name: _alone(n) for n in _rows(["scope", *command[1:]], every).walk()}
        root = _rows(command, settings, nodes)
        if view == "op":
            _chain(root, command, settings)
        return root

    def _report(self, command: list[str], output: str) -> None:
        prefix = "timeline:outfile="
        if output.startswith(prefix):
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                _run(*command, f"--output={prefix}{folder}/")
                for path in Path(folder).iterdir():
                    index = int(path.name.lstrip("_"))
                    step = sorted(self._steps)[index] if index >= 0 else index
                    shutil.move(str(path), f"{output[len(prefix):]}_{step}")
        elif output != "none":
            _show(_run(*command, f"--output={output}"))


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # not in a forked worker
        shutil.rmtree(folder, ignore_errors=True)


def _one_step(graph: Any, run_meta: Any, op_log: Any) -> Profiler:
    profiler = Profiler(graph, op_log)
    if run_meta is not None:
        profiler.add_step(0, run_meta)
    return profiler


def profile(
    graph: Any = None,
    run_meta: Any = None,
    op_log: Any = None,
    cmd: str = "scope",
    options: Options | None = None,
) -> Node:
    """Prints and returns one view: scope, code, graph or op. By default, the parameters."""
    if cmd not in ("scope", "code", "graph", "op"):
        raise ValueError(f"cmd is scope, code, graph or op, not {cmd!r}")
    chosen = TRAINABLE_VARS_PARAMS_STAT_OPTIONS if options is None else options
    return _one_step(graph, run_meta, op_log)._profile(cmd, chosen)


def advise(graph: Any = None, run_meta: Any = None, options: Options | None = None) -> Advice:
    """Prints and returns the findings of tfprof's checkers."""
    return _one_step(graph, run_meta, None).advise(options)


_exported: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


def _paths(source: Any) -> list[str]:
    if isinstance(source, Profiler):
        return [path for paths in source._inputs().values() for path in paths]
    elif hasattr(source, "export_chrome_trace"):
        if source not in _exported:  # PyTorch writes a trace only once
            folder = Path(tempfile.mkdtemp(prefix="opscope-"))
            weakref.finalize(source, _remove, folder, os.getpid())
            source.export_chrome_trace(str(folder / "trace.json"))
            _exported[source] = str(folder / "trace.json")
        return [_exported[source]]
    else:  # so that none is a flag or a command
        named = source if isinstance(source, (list, tuple)) else [source]
        return [os.path.join(os.curdir, path) for path in named]


def explore(source: Any, *arguments: str) -> None:
    """Opens the explorer on paths, a Recording, a finished torch.profiler.profile or a Profiler.

    Further arguments go to the program. Off a terminal, as in a notebook, it prints a summary.
    """
    if sys.stdout.isatty():
        sys.stdout.flush()
        status = subprocess.call([_program(), *arguments, *_paths(source)])
        if status:
            raise Error(f"opscope ended with status {status}")
    else:
        _show(_run(*arguments, *_paths(source)))


def rows(source: Any, view: str = "op", **options: Any) -> list[dict[str, Any]]:
    """The table of a view (scope, code, graph, op, steps or collectives), for pandas.DataFrame.

    `source` is what explore() takes, and the options are the program's. Times are microseconds.
    """
    table = _table(view, *_flags(options), *_paths(source), warn=True)
    for key in table[0] if table else ():
        cells = [row[key] for row in table if row[key]]
        if key not in ("name", *_TEXTS) and cells and all(map(_NUMBER.fullmatch, cells)):
            for row in table:
                row[key] = json.loads(row[key] or "null")
    return table


def findings(source: Any, **options: Any) -> list[dict[str, Any]]:
    """The advisor's findings, the most at stake first, in the same form."""
    done = _run("advise", *_flags(options), *_paths(source), "--output=json")
    sys.stderr.write(done.stderr)
    return list(json.loads(done.stdout)["findings"])


class Recording:
    """What record() gives. Once its block has ended, any command or call opens `folder`."""

    def __init__(self, folder: str, skip: int, steps: int, memory: bool, show: bool) -> None:
        from opscope_recorder.session import Settings

        self.folder = folder
        self._settings = Settings(os.path.abspath(folder), skip, steps, memory=memory)
        self._show = show

    def __enter__(self) -> Recording:
        from opscope_recorder.session import Session

        self._session = Session(self._settings, sys._getframe(1))
        self._session.start()
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        self._session.end()
        if self._show and kind is None and os.path.isdir(self._settings.folder):
            explore(self._settings.folder)

    def __fspath__(self) -> str:
        return self.folder


def record(
    logdir: Any = "opscope-logs",
    skip: int = 6,
    steps: int = 5,
    memory: bool = False,
    show: bool = True,
) -> Recording:
    """Records a `with` block as `opscope run` does a program, and with `show` explores it."""
    if skip < 0 or steps < 1:
        raise ValueError("skip is at least 0, and steps at least 1")
    folder = stem = os.path.join(logdir, "plugins", "profile", time.strftime("%Y-%m-%d_%H:%M:%S"))
    serial = 1
    while os.path.exists(folder):
        serial += 1
        folder = f"{stem}_{serial}"
    return Recording(folder, skip, steps, memory, show)
