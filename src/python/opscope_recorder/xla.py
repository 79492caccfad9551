"""Takes with the profilers of JAX and TensorFlow, which both write an XSpace."""

from __future__ import annotations

import functools
import gc
import glob
import linecache
import os
import re
import shutil
from contextlib import suppress
from sys import modules
from types import MethodType
from typing import Any, Callable, Iterator

from .lines import Line, LineLog, is_programs
from .take import Step, Take, read_sources

THREAD_MARK = "opscope.record"  # an annotation that shows which line of the XSpace is this thread
OUR_IDS = 1 << 30  # above those of the framework's metadata

# The field numbers of proto/xplane.proto.
PLANES = ID = KEY = METADATA_ID = 1
NAME = VALUE = OFFSET_PS = 2
LINES = TIMESTAMP_NS = DURATION_PS = UINT64_VALUE = 3
EVENTS = EVENT_METADATA = EVENT_STATS = INT64_VALUE = 4
STAT_METADATA = STR_VALUE = 5
PLANE_STATS = 6


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode(errors="replace") if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number, and its integer or bytes. Only doubles have a fixed size here."""
    at = 0

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            at += 1
            value |= (message[at - 1] & 0x7F) << shift
            shift += 7
            if message[at - 1] < 0x80:
                return value

    while at < len(message):
        number, kind = divmod(varint(), 8)
        if kind == 0:
            yield number, varint()
        else:
            size = varint() if kind == 2 else 8
            at += size
            yield number, message[at - size : at]


def first(message: bytes, number: int, otherwise: Any = b"") -> Any:
    return next((value for found, value in fields(message) if found == number), otherwise)


def entry(table: int, key: int, name: str) -> bytes:
    return field(table, field(KEY, key) + field(VALUE, field(ID, key) + field(NAME, name)))


def key_of(plane: bytes, table: int, name: str) -> int | None:
    for number, item in fields(plane):
        if number == table and first(first(item, VALUE), NAME) == name.encode():
            return int(first(item, KEY, 0))
    return None


def frame_name(line: Line) -> str:
    return "$%s:%d %s" % line if line[0] else "$" + line[2]


class XlaTake(Take):
    """Adds the steps and lines to the thread's own line of the host's plane."""

    def stacks(self) -> dict[str, list[Line]]:
        """The stack that made each op, where the XSpace lacks it."""
        return {}

    def write(self, log: LineLog, steps: list[Step]) -> None:
        (path,) = glob.glob(glob.escape(self.stem) + ".xla/plugins/profile/*/*.xplane.pb")
        with open(path, "rb") as file:
            parts = list(fields(file.read()))
        shutil.rmtree(self.stem + ".xla")
        planes = {first(part, NAME): part for number, part in parts if number == PLANES}
        origin = _start_time(planes.get(b"Task Environment", b""))
        stacks = self.stacks()
        files = {place.line[0] for place in set(log.places)}
        files.update(line[0] for stack in stacks.values() for line in stack)
        files.update(_files_named_in(planes.get(b"/host:metadata", b"")))
        texts = {name: "\n".join(map(frame_name, stack)) for name, stack in stacks.items()}
        with open(self.stem + ".xplane.pb", "wb") as out:
            for number, part in parts:
                is_host = part is planes[b"/host:CPU"]
                out.write(field(number, self._add(part, log, steps, origin) if is_host else part))
            out.write(_plane_of_texts("/opscope:sources", read_sources(files)))
            out.write(_plane_of_texts("/opscope:stacks", texts))

    def _add(self, plane: bytes, log: LineLog, steps: list[Step], origin: int) -> bytes:
        mark = key_of(plane, EVENT_METADATA, THREAD_MARK)
        keys: dict[str, int] = {}
        out = [entry(STAT_METADATA, OUR_IDS, "step_num")]

        def event(name: str, start: int, end: int, stats: bytes = b"") -> bytes:
            key = field(METADATA_ID, keys.setdefault(name, OUR_IDS + len(keys)))
            offset, length = (start - zero) * 1000, (end - start) * 1000
            return field(
                EVENTS, key + field(OFFSET_PS, offset) + field(DURATION_PS, length) + stats
            )

        for number, part in fields(plane):
            if number == LINES and first(first(part, EVENTS), METADATA_ID) == mark:
                zero, ours = origin + first(part, TIMESTAMP_NS, 0), []
                for step in steps:
                    stat = field(METADATA_ID, OUR_IDS) + field(INT64_VALUE, step.number)
                    ours.append(event("step", step.start, step.end, field(EVENT_STATS, stat)))
                for line, start, end in self.spans(log, steps):
                    ours.append(event(frame_name(line), start, end))
                part += b"".join(ours)
            out.append(field(number, part))
        return b"".join(out + [entry(EVENT_METADATA, key, name) for name, key in keys.items()])


def _plane_of_texts(name: str, texts: dict[str, str]) -> bytes:
    stats = (
        entry(STAT_METADATA, key, name)
        + field(PLANE_STATS, field(METADATA_ID, key) + field(STR_VALUE, text))
        for key, (name, text) in enumerate(texts.items(), 1)
    )
    return field(PLANES, field(NAME, name) + b"".join(stats))


def _files_named_in(programs: bytes) -> list[str]:
    """XLA's programs name the files of compiled functions, though none of their lines ran."""
    names = [getattr(module, "__dict__", {}).get("__file__") for module in list(modules.values())]
    files = [*filter(None, names), *linecache.cache]  # the second has a notebook's cells
    return [file for file in files if is_programs(file) and os.fsencode(file) in programs]


def _start_time(environment: bytes) -> int:
    key = key_of(environment, STAT_METADATA, "profile_start_time")
    for number, stat in fields(environment):
        if number == PLANE_STATS and first(stat, METADATA_ID) == key:
            return int(first(stat, UINT64_VALUE, 0))
    return 0  # the lines' own times are since 1970


class JaxTake(XlaTake):
    def start(self, memory: bool, dataflow: bool) -> None:
        self.jax = jax = modules["jax"]
        options = {}
        if hasattr(jax.profiler, "ProfileOptions"):
            options["profiler_options"] = jax.profiler.ProfileOptions()
            options["profiler_options"].python_tracer_level = 0
        self.settle()
        jax.profiler.start_trace(self.stem + ".xla", **options)
        with jax.profiler.TraceAnnotation(THREAD_MARK):
            pass

    def settle(self) -> None:
        for array in self.jax.live_arrays():
            with suppress(RuntimeError):  # it was donated meanwhile
                array.block_until_ready()

    def stop(self) -> None:
        self.jax.profiler.stop_trace()


class Jitted:
    """A jitted function that tells of its calls, which run no Python of their own."""

    __slots__ = ("_jitted", "_on_call", "__dict__", "__weakref__")

    def __init__(self, jitted: Any, on_call: Callable[[], None]) -> None:
        self._jitted, self._on_call = jitted, on_call
        functools.update_wrapper(self, jitted)

    # jax.stages.Wrapped looks for these without asking __getattr__.
    lower = property(lambda self: self._jitted.lower)
    trace = property(lambda self: self._jitted.trace)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._jitted)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._on_call()
        return self._jitted(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._jitted, name)

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        return functools.reduce, (max, [self._jitted])  # a copy is the plain function

    def __repr__(self) -> str:
        return repr(self._jitted)


def wrap_jit(on_call: Callable[[], None], names: dict[str, Any]) -> Callable[[], None]:
    """Has jax.jit and jax.pmap give Jitted functions, and makes such of those among `names`.
    Returns what undoes it."""
    jax = modules["jax"]
    real = {name: getattr(jax, name) for name in ("jit", "pmap") if hasattr(jax, name)}

    def wrap(transform: Any) -> Any:
        @functools.wraps(transform)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            made = transform(*args, **kwargs)
            return Jitted(made, on_call) if args or "fun" in kwargs else wrap(made)

        return wrapper

    for name in "source_info_util", "traceback_util":  # these frames are not the user's
        getattr(jax._src, name).register_exclusion(__file__)
    vars(jax).update({name: wrap(transform) for name, transform in real.items()})
    kind = type(real["jit"](abs))
    wrapped = {name: Jitted(item, on_call) for name, item in names.items() if type(item) is kind}
    names.update(wrapped)

    def undo() -> None:
        vars(jax).update(real)
        names.update(
            {name: item._jitted for name, item in wrapped.items() if names.get(name) is item}
        )

    return undo


class TensorFlowTake(XlaTake):
    def start(self, memory: bool, dataflow: bool) -> None:
        self.profiler = modules["tensorflow"].profiler.experimental
        self.profiler.start(self.stem + ".xla")
        with self.profiler.Trace(THREAD_MARK):
            pass

    def stop(self) -> None:
        self.profiler.stop()

    def stacks(self) -> dict[str, list[Line]]:
        kind = modules["tensorflow"].Graph
        graphs = [item for item in gc.get_objects() if issubclass(type(item), kind)]
        is_ours = functools.lru_cache(None)(is_programs)
        stacks = {
            op.name: [
                (f.filename, f.lineno, f.name) for f in op.traceback or () if is_ours(f.filename)
            ]
            for graph in graphs
            for op in graph.get_operations()
        }
        for name in stacks:  # "gradient_tape/dense/MatMul_1" or "gradient_tape/dense/MatMul/..."
            parts = name.partition("gradient_tape/")[2].split("/")
            names = ["/".join(parts[:count]) for count in range(len(parts), 0, -1)]
            names.insert(1, re.sub(r"_\d+$", "", names[0]))
            forward = next(filter(None, map(stacks.get, names)), None)
            if forward:
                stacks[name] = [*forward, ("", 0, "(gradients)")]
        return stacks
