"""Which steps to record.

Nobody knows beforehand how long a program will run, so a session may make three takes, each of
which replaces the one before:

    the prelude   from the start, in case the program never steps
    the opening   its first few steps, in case it ends during the warm-up
    the main one  the last step of the warm-up, for the dataflow, and then the steps that count
"""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from contextlib import contextmanager, suppress
from importlib import import_module
from time import time_ns
from types import FrameType
from typing import Callable, Iterator, NamedTuple

from .lines import LineLog
from .memory import MemoryKeeper
from .monitoring import MonitoringTracer
from .settrace import SettraceTracer
from .steps import StepFinder
from .take import Step, Take, undisturbed
from .tracer import Tracer, Watch

PRELUDE, OPENING, MAIN = range(3)
OPENING_STEPS = 3
PATIENCE_NS = 60 * 10**9  # for a first step that may never end
PRELUDE_MARKS, MOST_MARKS = 200_000, 2_000_000
STEPLESS = ".stepless"  # the subfolder for a recording that any with steps outranks

TAKES = {
    "torch": (".pytorch", "TorchTake"),
    "jax": (".xla", "JaxTake"),
    "tensorflow": (".xla", "TensorFlowTake"),
}


class Settings(NamedTuple):
    folder: str
    skip: int
    steps: int
    stop: bool = False
    on_signal: bool = False
    memory: bool = False


class Session:
    def __init__(self, settings: Settings, top: FrameType | None = None) -> None:
        """`top` is the frame of a block to record, or None for the whole process."""
        self.settings, self.top = settings, top
        self.finder = StepFinder(self)
        kind = MonitoringTracer if hasattr(sys, "monitoring") else SettraceTracer
        self.tracer: Tracer = kind(self.finder.watches() + self._watches(), self._fail)
        self.unwrap: Callable[[], None] | None = None
        self.over = False
        self.busy = False  # our own calls into the framework are not the program's
        self.inherited: Take | None = None  # from the parent of a forked process
        self.memory = MemoryKeeper(settings.folder, self.say) if settings.memory else None
        self._reset()

    def _reset(self) -> None:
        self.waiting = self.settings.on_signal
        self.thread = get_ident()  # the one that steps
        self.active = False  # whether the program has done anything like a step
        self.recordings = self.written = 0  # main takes, and the steps of the last take
        self.step = self.began = 0
        self.unrecorded: list[int] = []  # the lengths of the steps before the main take
        self.take: Take | None = None
        self.log: LineLog | None = None
        self.kind, self.framework = PRELUDE, ""  # of the last take
        self.steps: list[Step] = []
        self.first = self.last = 0  # its steps that count are from `first`, and before `last`

    def say(self, text: str, stepless: bool = False) -> None:
        print("opscope:", text, file=sys.stderr)

    def announce(self, folder: str) -> None:
        """The main take is in this folder, and the program goes on."""

    # The start and the end

    def start(self) -> None:
        try:
            if self.memory:
                self.memory.watch_torch()
            if "jax" in sys.modules:
                self._wrap_jit(self.top)
            if self.waiting:
                self.tracer.follow(None)
            else:
                framework = next((name for name in TAKES if name in sys.modules), "")
                self._open(PRELUDE, framework if self.top else "", self.top)
        except Exception as error:
            self._fail(error)

    def request(self, frame: FrameType | None) -> None:
        """Records from the end of the next step."""
        try:
            if self.waiting and not self.over:
                self.waiting = False
                self.finder.forget()
                self.tracer.follow(None, frame)
        except Exception as error:
            self._fail(error)

    def end(self) -> None:
        """Keeps what was recorded."""
        if self.over:
            return
        try:
            self._catch_up()
            if self.take and self.finder.anchor and not self.finder.by_optimizer:
                self.take.settle()
                self._end_step(time_ns())
            self._close()
        except Exception as error:
            self._fail(error)
        self._retire()
        if 0 < self.written < self.step and not self.recordings:
            self.say(
                f"the program ended after {self.step} steps, in its warm-up, so the profile has "
                f"the first {self.written}; --skip=0 records from the start"
            )

    def forked(self) -> None:
        """The child may be a loader's worker, which must record nothing, or else a rank."""
        if self.take:
            self.inherited = self.take
            self.take.forked()
        self._reset()
        self.finder.forget()
        if self.top:
            self._retire()
        elif not self.over:
            self.tracer.follow(None)

    def _retire(self) -> None:
        self.over = True
        self.tracer.stop()
        if self.unwrap:
            self.unwrap()
        self.unwrap = None

    def _fail(self, error: Exception) -> None:
        self._retire()
        self.say(f"recording failed, and the program went on: {type(error).__name__}: {error}")
        with suppress(Exception):  # the first failure is the one to tell
            self._close(keep=False)

    # What the program does

    def _watches(self) -> list[Watch]:
        return [
            Watch("torch/__init__.py", "<module>", leave=self._torch_imported),
            Watch("jax/__init__.py", "<module>", leave=lambda frame: self._wrap_jit(None)),
            Watch("threading.py", "start", self._thread_starts),
            Watch("threading.py", "_bootstrap_inner", leave=self._thread_ends),
            Watch("torch/autograd/profiler.py", "_prepare_trace", self._own_profiler),
            Watch("torch/profiler/profiler.py", "register_callback", self._own_profiler),
            Watch("jax/_src/profiler.py", "start_trace", self._own_profiler),
            Watch("tensorflow/python/profiler/profiler_v2.py", "start", self._own_profiler),
        ]

    def _torch_imported(self, frame: FrameType) -> None:
        """With an accelerator, the profiler would set it up before the program has chosen one."""
        if self.memory:
            self.memory.watch_torch()
        version = sys.modules["torch"].version
        on_cpu = not any(getattr(version, name, None) for name in ("cuda", "hip", "xpu"))
        if on_cpu and self.take and not self.framework and get_ident() == self.thread:
            self._start_take("torch")

    def _thread_starts(self, frame: FrameType) -> None:
        """That thread may be the one that steps, and it could not stop this one's profiler."""
        if self.kind == PRELUDE and self.framework == "torch" and not (self.busy or self.top):
            self._close()

    def _thread_ends(self, frame: FrameType) -> None:
        if self.take and get_ident() == self.thread:  # no other could stop its profiler
            self.end()

    def _wrap_jit(self, frame: FrameType | None) -> None:
        def on_call() -> None:
            try:
                if not self.over and not self.waiting:
                    self.finder.call("jax", sys._getframe(1))
                elif self.waiting:
                    self.tracer.stop()
            except Exception as error:
                self._fail(error)

        xla = import_module(".xla", __package__)
        self.unwrap = xla.wrap_jit(on_call, frame.f_globals if frame else {})

    def _own_profiler(self, frame: FrameType) -> None:
        if not self.busy:
            self._close()
            self._retire()
            self.say("the program starts a profiler of its own, so opscope left it to that")

    def hears(self, framework: str, frame: FrameType) -> bool:
        if self.busy or self.over:
            return False
        if self.waiting:
            self.tracer.stop()
            return False
        if self.active or (self.take and self.framework and get_ident() != self.thread):
            return get_ident() == self.thread
        if _is_loader():
            self._close(keep=False)
            self._retire()
            return False
        if _is_child():  # it may leave by os._exit
            import_module("multiprocessing.util").Finalize(None, self.end, exitpriority=100)
        self.active, self.thread = True, get_ident()
        if not self.settings.on_signal:
            self._begin(framework, frame)
        return True

    # Steps

    def _begin(self, framework: str, frame: FrameType) -> None:
        """Step 0 starts here."""
        self._close(keep=False)
        self.finder.skip(0, None)
        self.step, self.unrecorded = 0, []
        self.first = 1 if self.settings.on_signal else self.settings.skip
        self._open(MAIN if self.first <= OPENING_STEPS + 1 else OPENING, framework, frame)

    def count_again(self, framework: str, frame: FrameType) -> None:
        self._catch_up()
        whole = self.log and self.framework == framework and len(self.steps) == self.step
        if whole and self.log and self.finder.by_optimizer:  # the take holds all of step 0
            self.step, self.steps, self.began = 0, [], self.log.times[0]
            self.next_step(framework, frame)
        else:
            self._begin(framework, frame)

    def next_step(self, framework: str, frame: FrameType) -> None:
        self._catch_up()
        take = self.take
        if (take and framework != self.framework) or (not take and self.settings.on_signal):
            return self._begin(framework, frame)
        if take and self.step + 1 in (self.first, self.last):
            take.settle()
        self._end_step(time_ns())
        if take and self.step == self.last:
            self._close()
            if self.kind == MAIN:
                self._finish()
        elif take and len(self.steps) == 1:
            with self._calling():
                take.end_first_step()
        elif not take and not self.written and self.step == 1:  # the first step was too long
            self.first = max(self.first, 2)
            self._open(MAIN, framework, frame)
        elif not take and self.kind != MAIN and self.step >= self.first - 1:
            self._open(MAIN, framework, frame)
        else:
            if not take:
                self.finder.skip(self.first - 2 - self.step, frame)
            return
        self.began = time_ns()

    def _catch_up(self) -> None:
        for end in self.finder.skipped:
            self._end_step(end)
        self.finder.skip(0, None)

    def _end_step(self, now: int) -> None:
        if self.take:
            self.steps.append(Step(self.step, self.began, now))
        else:
            self.unrecorded.append(now - self.began)
        self.step, self.began = self.step + 1, now

    def _finish(self) -> None:
        if _is_first_rank():
            self.announce(self._folder(self.recordings))
        if self.settings.on_signal and not self.settings.stop:
            self.waiting = True
            self.tracer.stop()
        elif self.finder.by_optimizer or not self.finder.has_optimizer:  # else training may follow
            self._retire()
            if self.settings.stop:
                _stop_program()

    # Takes

    def _folder(self, recording: int) -> str:
        later = self.settings.on_signal and recording > 1
        return self.settings.folder + (f"_{recording}" if later else "")

    @contextmanager
    def _calling(self) -> Iterator[None]:
        self.busy = True
        try:
            with undisturbed():
                yield
        finally:
            self.busy = False

    def _start_take(self, framework: str) -> None:
        module, name = TAKES.get(framework, (".take", "Take"))
        take = getattr(import_module(module, __package__), name)(self.settings.folder)
        if framework:
            with self._calling():
                if self.inherited:
                    self.inherited.abandon()
                self.inherited = None
                if self.memory:
                    self.memory.steps_begin(framework)
                take.start(self.settings.memory, dataflow=self.kind != PRELUDE or bool(self.top))
        self.take, self.framework = take, framework

    def _open(self, kind: int, framework: str, frame: FrameType | None) -> None:
        self.kind, self.steps = kind, []
        self.last = self.first + self.settings.steps if kind == MAIN else OPENING_STEPS
        self._start_take(framework)
        self.log = LineLog(self.top, kind != PRELUDE or bool(self.top), framework == "jax")
        self.log.on_window = self._check_size
        self.began = time_ns()
        self.tracer.follow(self.log, frame)

    def _check_size(self, log: LineLog) -> None:
        prelude = self.kind == PRELUDE and not self.top
        stuck = not (self.steps or self.top or self.step) and time_ns() - self.began > PATIENCE_NS
        if stuck or len(log.times) > (PRELUDE_MARKS if prelude else MOST_MARKS):
            steady = self.kind == MAIN and self.step > self.first
            self._close()
            if steady:
                self.say(f"the recording ended early, after {MOST_MARKS:,} lines had run")
                self._finish()
            elif self.kind == MAIN and self.step:
                self.say(f"a step runs over {MOST_MARKS:,} lines, which is too many to record")
                self._retire()

    def _close(self, keep: bool = True) -> None:
        take, log, self.take, self.log = self.take, self.log, None, None
        if not take or not log:
            return
        log.close()
        if not self.over:
            self.tracer.follow(None)
        steps = self._steps_to_keep(log)
        helper = _is_child() and not self.active
        if not keep or not (steps or (not self.written and not helper and len(log.times) > 1)):
            if self.framework:
                with self._calling():
                    take.abandon()
            return
        folder = self._folder(self.recordings + 1)
        with self._calling():
            take.finish(log, steps, folder if steps or self.top else f"{folder}/{STEPLESS}")
            if self.memory and steps:
                self.memory.steps_end(self.framework)
        if steps:
            self.written = len(steps)
            self.recordings += self.kind == MAIN
            self._tell_cost(steps)
        else:
            self._tell_stepless(log)

    def _steps_to_keep(self, log: LineLog) -> list[Step]:
        steps, by_optimizer = self.steps, self.finder.by_optimizer
        if len(steps) > 1 and steps[0].number == 0:  # it leaves out the setting up
            start = log.loop_start(steps[1].start, steps[1].end) or 0
            steps[0] = steps[0]._replace(start=min(max(start, steps[0].start), steps[0].end))
        steady = [step for step in steps if step.number >= self.first]
        return [
            Step(number, log.snap(start, by_optimizer), log.snap(end, by_optimizer))
            for number, start, end in (steady if steady or self.written else steps)
        ]

    def _tell_cost(self, steps: list[Step]) -> None:
        if not _is_first_rank() or (self.kind != MAIN and self.step == self.last):
            return
        during = _median([step.end - step.start for step in steps])
        numbers = f"s {steps[0].number} to" if len(steps) > 1 else ""
        text = f"recorded step{numbers} {steps[-1].number}: {during / 1e6:,.2f} ms a step"
        if self.unrecorded:
            before = _median(self.unrecorded)
            text += f", against {before / 1e6:,.2f} ms before it ({during / before - 1:+.0%})"
            if during > 1.5 * before and sys.version_info < (3, 12):
                text += "; Python 3.12 follows lines at far less cost"
        else:
            text += "; no step ran unrecorded before it, so the cost of recording is unknown"
        self.say(text)

    def _tell_stepless(self, log: LineLog) -> None:
        why = (
            "took no step (of an optimizer, or a repeated call of a module or a jitted function)"
            if any(framework in sys.modules for framework in TAKES)
            else "imported no framework (PyTorch, JAX or TensorFlow)"
        )
        what = "lines and ops" if self.framework else "Python lines"
        seconds = (log.times[-1] - log.times[0]) / 1e9
        self.say(f"the program {why}; recorded its {what} for {seconds:.3g} s", stepless=True)


def _median(values: list[int]) -> int:
    return max(sorted(values)[(len(values) - 1) // 2], 1)


def _is_first_rank() -> bool:
    group = sys.modules.get("torch.distributed")
    if group and group.is_available() and group.is_initialized():
        return not group.get_rank()
    return os.environ.get("RANK", "0") == "0"


def _is_child() -> bool:
    process = sys.modules.get("multiprocessing.process")
    return bool(process and process.parent_process())


def _is_loader() -> bool:
    data = sys.modules.get("torch.utils.data")
    return bool(data and data.get_worker_info())


def _stop_program() -> None:
    threading = import_module("threading")
    if threading.current_thread() is threading.main_thread():
        raise SystemExit(0)
    sys.stdout.flush()
    os._exit(0)
