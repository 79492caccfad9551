"""A log of which line of the program was running when.

The log is a list of marks. Each says that from some time on, the thread stood at some place: a
line, under the lines that called it.
"""

from __future__ import annotations

import os
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from time import time_ns
from types import CodeType, FrameType
from typing import Any, Callable, Iterator, Optional, Sequence, Tuple

Line = Tuple[str, int, str]  # file, number, function; a module has no file, and its name instead
Path = Tuple[Line, ...]  # outermost first
# Gives the user's lines that a line of generated code stands for, or None if it is not generated.
Translate = Callable[[Line, Any], Optional[Sequence[Line]]]

WINDOW = 1000  # marks between two looks at whether a loop is too tight to follow
FAST_NS = 2500  # a line that takes less than this runs no op
THRIFTY_MARKS = 300_000  # past this many, every long loop is too tight
NEAR_NS = 100_000

# Their lines are not the program's: the frameworks, and what their compilers run on.
FRAMEWORKS = frozenset(
    "torch functorch triton sympy mpmath networkx jinja2 filelock jax jaxlib jax_plugins "
    "tensorflow keras tf_keras google gast absl optree ml_dtypes opt_einsum numpy "
    "typing_extensions.py _distutils_hack".split()
)
TYPED_IN = ("<stdin", "<python-input", "<ipython-input", "<eval_with_key")
COMPREHENSIONS = frozenset(["<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>"])
_STANDARD = os.path.dirname(os.__file__) + os.sep
_HERE = os.path.dirname(__file__) + os.sep
_MODULE_FILE = os.path.join("torch", "nn", "modules", "module.py")


def package_of(file: str) -> str | None:
    """The installed package that holds a file, if any."""
    _, found, rest = file.rpartition("-packages" + os.sep)
    return rest.partition(os.sep)[0] if found else None


def is_programs(file: str, packages: bool = True) -> bool:
    """Whether a file is the program's own or, with `packages`, of a library on a framework."""
    if file.startswith("<"):
        return file.startswith(TYPED_IN) or (file == "<string>" and sys.argv[:1] == ["-c"])
    if file.startswith(_HERE) or file.endswith("sitecustomize.py"):
        return False
    package = package_of(file)
    if package:
        return packages and package not in FRAMEWORKS
    homes = (getattr(sys.modules.get(name), "__file__", None) for name in FRAMEWORKS)
    built_here = tuple(os.path.dirname(home) + os.sep for home in homes if home)
    return not file.startswith((_STANDARD, *built_here))


def is_module_call(code: CodeType) -> bool:
    return code.co_name == "_call_impl" and code.co_filename.endswith(_MODULE_FILE)


class Place:
    __slots__ = ("parent", "line", "depth", "children", "owner")

    def __init__(self, parent: Place | None, line: Line) -> None:
        self.parent: Place = parent or self
        self.line = line
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[Line, Place] = {}
        self.owner: Any = None  # of generated code: its graph module and its first line


class LineLog:
    """Call `line` and `leave` as the thread runs. Each is True if it need not be called again for
    that spot of the code until `on_wake` has been: a loop that is too tight to follow is muted, and
    its time is shared among its lines as it was in the turns that were followed."""

    def __init__(self, top: FrameType | None, packages: bool, qualified: bool) -> None:
        self.top = top  # frames above this one are left out
        self.packages = packages
        self.function = "co_qualname" if qualified and sys.version_info >= (3, 11) else "co_name"
        self.on_window: Callable[[LineLog], None] = lambda log: None
        self.on_wake: Callable[[], None] = lambda: None
        self.root = Place(None, ("", 0, ""))
        self.times = array("q")
        self.places: list[Place] = []
        self._at: dict[FrameType, Place] = {}  # where each live frame stands
        self._files: dict[str, bool] = {}
        self._modules: dict[int, Line] = {}
        self._classes: dict[str, int] = defaultdict(int)
        self._window_end = WINDOW
        self._muted: set[Line] = set()
        self._muted_functions: set[tuple[str, str]] = set()  # that the loop calls
        self._shares: dict[Place, int] = {}
        self._loop_depth = 0

    def follows(self, code: CodeType) -> bool:
        file = code.co_filename
        if file not in self._files:
            self._files[file] = is_programs(file, self.packages)
        return self._files[file] and code.co_name not in COMPREHENSIONS

    def is_muted(self, code: CodeType) -> bool:
        return (code.co_filename, getattr(code, self.function)) in self._muted_functions

    def lines_unmuted(self, code: CodeType) -> int:
        from dis import findlinestarts

        numbers = {number for _, number in findlinestarts(code)} | {code.co_firstlineno}
        function = getattr(code, self.function)
        return sum((code.co_filename, number, function) not in self._muted for number in numbers)

    def line(self, frame: FrameType, number: int) -> bool:
        code = frame.f_code
        line = (code.co_filename, number, getattr(code, self.function))
        if self._muted:
            if line in self._muted:
                return True
            self._wake()
        place = self._at.get(frame)
        parent = place.parent if place else self._locate(self._caller(frame))
        place = self._at[frame] = parent.children.get(line) or self._add(parent, line, frame)
        self._mark(place)
        return False

    def enter(self, frame: FrameType) -> None:
        """Marks a frame that has no line events: a module's call, or one that is under way."""
        if self._muted:
            self._wake()
        self._mark(self._locate(frame))

    def leave(self, frame: FrameType) -> bool:
        place = self._at.pop(frame, None)
        if self._muted:
            if not place or place.depth > self._loop_depth:
                return True
            self._wake()
        if place:
            self._mark(place.parent)
        return False

    def close(self) -> None:
        if self._muted:
            self._wake()
        self._at.clear()
        self.top = None
        self.times.append(time_ns())
        self.places.append(self.root)

    def _caller(self, frame: FrameType) -> FrameType | None:
        return None if frame is self.top else frame.f_back

    def _locate(self, frame: FrameType | None) -> Place:
        unknown = []
        while frame and frame not in self._at:
            if self.follows(frame.f_code) or is_module_call(frame.f_code):
                unknown.append(frame)
            frame = self._caller(frame)
        place = self._at[frame] if frame else self.root
        for frame in reversed(unknown):
            code = frame.f_code
            if is_module_call(code):
                line = self._name_module(frame.f_locals["self"])
            else:
                line = (code.co_filename, frame.f_lineno or 0, getattr(code, self.function))
            place = self._at[frame] = place.children.get(line) or self._add(place, line, frame)
        return place

    def _name_module(self, module: object) -> Line:
        """As PyTorch's profiler does: by its class, and the order of first calls."""
        if id(module) not in self._modules:
            name = type(module).__name__
            self._modules[id(module)] = ("", 0, f"{name}_{self._classes[name]}")
            self._classes[name] += 1
        return self._modules[id(module)]

    def _add(self, parent: Place, line: Line, frame: FrameType) -> Place:
        place = parent.children[line] = Place(parent, line)
        if line[0].startswith("<eval_with_key"):
            place.owner = frame.f_locals.get("self"), frame.f_code.co_firstlineno
        return place

    def _mark(self, place: Place) -> None:
        self.places.append(place)
        self.times.append(time_ns())
        if len(self.places) >= self._window_end:
            self._window_end = len(self.places) + WINDOW
            self._mute_tight_loop()
            self.on_window(self)

    def _mute_tight_loop(self) -> None:
        times = self.times[-WINDOW:]
        lengths: dict[Place, list[int]] = defaultdict(list)
        for place, start, end in zip(self.places[-WINDOW:], times, times[1:]):
            lengths[place].append(end - start)
        hot = {place: sorted(each) for place, each in lengths.items() if len(each) >= 4}
        if self.places[-1] not in hot or sum(map(len, hot.values())) < 0.9 * WINDOW:
            return
        medians = {place: each[len(each) // 2] for place, each in hot.items()}
        overhead = min(medians.values())
        if max(medians.values()) > overhead + FAST_NS and len(self.places) < THRIFTY_MARKS:
            return
        self._shares = {p: (medians[p] - overhead * 9 // 10 + 1) * len(hot[p]) for p in hot}
        self._muted = {place.line for place in hot}
        self._loop_depth = min(place.depth for place in hot)
        self._muted_functions = {p.line[::2] for p in hot if p.depth > self._loop_depth}
        self._at = {f: place for f, place in self._at.items() if place.depth <= self._loop_depth}

    def _wake(self) -> None:
        at, now, whole = self.times[-1], time_ns(), sum(self._shares.values())
        length = now - at
        for place, share in self._shares.items():
            self.places.append(place)
            self.times.append(at)
            at += length * share // whole
        self._window_end = len(self.places) + WINDOW
        self._muted, self._muted_functions = set(), set()
        self._at.clear()
        self.on_wake()

    def snap(self, time: int, forward: bool) -> int:
        """The next or the last mark, if it is near: a step should not cut a line in two."""
        index = bisect_left(self.times, time) if forward else bisect_right(self.times, time) - 1
        near = 0 <= index < len(self.times) and abs(self.times[index] - time) < NEAR_NS
        return self.times[index] if near else time

    def loop_start(self, start: int, end: int) -> int | None:
        """When the log first stood at a place where it also stood between these times."""
        again = set(self.places[bisect_right(self.times, start) : bisect_left(self.times, end)])
        return next((t for t, place in zip(self.times, self.places) if place in again), None)

    def spans(self, cuts: list[int], translate: Translate) -> Iterator[tuple[Line, int, int]]:
        """Each stay on a line or in a module, a parent before its children, cut at these times."""
        paths: dict[Place, Path] = {self.root: ()}
        pending = [self.root]
        for place in pending:
            for child in place.children.values():
                paths[child] = _extend(paths[place], child, translate)
                pending.append(child)
        spans: list[list[Any]] = []
        stack: list[list[Any]] = []

        def move(time: int, path: Path) -> None:
            kept = 0
            while kept < min(len(stack), len(path)) and stack[kept][0] == path[kept]:
                kept += 1
            while len(stack) > kept:
                stack.pop()[2] = time
            stack.extend([line, time, time] for line in path[kept:])
            spans.extend(stack[kept:])

        cuts = sorted(cuts, reverse=True)
        path: Path = ()
        for time, place in zip(self.times, self.places):
            while cuts and cuts[-1] <= time:
                move(cuts[-1], ())
                move(cuts.pop(), path)
            path = paths[place]
            move(time, path)
        return ((line, start, end) for line, start, end in spans if end > start)


def _extend(path: Path, place: Place, translate: Translate) -> Path:
    lines = translate(place.line, place.owner)
    if lines is None:
        return (*path, place.line)
    # The compiled function's own frame is there already, at whatever line its code starts with.
    last = max((i for i, line in enumerate(path) if line[0]), default=None)
    if lines and last is not None and path[last][::2] == lines[0][::2]:
        path = path[:last] + path[last + 1 :]
    return (*path, *lines)
