"""What a step is: an optimizer's step or, without one, a repeated call of the outermost module or
compiled function."""

from __future__ import annotations

import sys
from _thread import get_ident
from functools import partial
from time import time_ns
from types import CodeType, FrameType
from typing import Callable, Protocol

from .tracer import Tracer, Watch

RIVAL_CALLS = 50  # something else takes over the steps once it repeats so often within one

# A call inside one of these functions, in a file with such a name, is no step.
ENCLOSING = {
    "_call_impl": ("module.py",),
    "compile_wrapper": ("eval_frame.py",),
    "__next__": ("dataloader.py",),
    "__call__": ("xla.py", "stages.py", "polymorphic_function.py", "layer.py"),
}

# All that matters while steps of PyTorch's training are skipped.
ALARMS = [
    ("torch.optim.optimizer", "Optimizer", "_optimizer_step_code"),
    ("torch.autograd.profiler", "profile", "_prepare_trace"),
    ("torch.profiler.profiler", "ExecutionTraceObserver", "register_callback"),
    ("torch._dynamo.convert_frame", "CatchErrorsWrapper", "__call__"),  # it must see no alarm
]


class Listener(Protocol):
    tracer: Tracer

    def hears(self, framework: str, frame: FrameType) -> bool:
        """Something like a step is happening. False if it is to be passed over."""

    def next_step(self, framework: str, frame: FrameType) -> None:
        """One step ends here, and the next begins."""

    def count_again(self, framework: str, frame: FrameType) -> None:
        """The same, but the steps so far were not the real ones."""


class StepFinder:
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.has_optimizer = False
        self.compiles_optimizer = False  # then its step would pass the alarm by
        self.forget()

    def forget(self) -> None:
        self.anchor = 0  # the id of what ends each step
        self.by_optimizer = False  # whether a step ends as that returns, not as it is called again
        self.calls: dict[int, int] = {}  # of each thing, in this step
        self.skip(0, None)

    def skip(self, steps: int, frame: FrameType | None) -> None:
        """The listener need not hear of so many steps that end as this one did, and finds their
        times in `skipped`. Telling it would cost a short step a few percent."""
        self.to_skip = steps
        self.skipped: list[int] = []
        self.ending: CodeType | None = frame.f_code if frame else None
        self.thread = get_ident()

    def _skips(self, called: object, frame: FrameType) -> bool:
        if id(called) != self.anchor or len(self.skipped) >= self.to_skip:
            return False
        if frame.f_code is not self.ending or get_ident() != self.thread:
            return False
        self.skipped.append(time_ns())
        self.calls.clear()
        return True

    def watches(self) -> list[Watch]:
        def call(framework: str) -> Callable[[FrameType], bool]:
            return partial(self.call, framework)

        return [
            Watch("torch/nn/modules/module.py", "_call_impl", call("torch")),
            Watch("torch/_dynamo/eval_frame.py", "compile_wrapper", call("torch")),
            Watch("torch/optim/optimizer.py", "__init__", leave=self._torch_optimizer_made),
            Watch("torch/optim/optimizer.py", "wrapper", leave=self._torch_wrapper_returned),
            Watch("jax/_src/stages.py", "__call__", call("jax")),
            Watch("polymorphic_function/polymorphic_function.py", "__call__", call("tensorflow")),
            Watch("keras/src/layers/layer.py", "__call__", self._keras_layer_called),
            Watch("keras/src/optimizers/base_optimizer.py", "apply", leave=self._keras_applied),
        ]

    def call(self, framework: str, frame: FrameType) -> bool:
        """A module or a compiled function starts in this frame. True if no call matters."""
        if self.by_optimizer:
            return True
        if not _is_outermost(frame):
            return False
        name = frame.f_code.co_name
        called = frame.f_locals["fn" if name == "compile_wrapper" else "self"]
        trains = self.has_optimizer and sys.modules["torch"].is_grad_enabled()
        if (trains or not self._skips(called, frame)) and self.listener.hears(framework, frame):
            if not trains:
                self._count(id(called), RIVAL_CALLS if self.anchor else 2, framework, frame)
        if name == "_call_impl" and self.to_skip > 0:
            self.listener.tracer.doze(frame, called)
        return False

    def _optimizer_stepped(self, framework: str, frame: FrameType) -> None:
        if self.listener.hears(framework, frame):
            needed, self.by_optimizer = RIVAL_CALLS if self.by_optimizer else 1, True
            self._count(id(_optimizer_in(frame)), needed, framework, frame)

    def _count(self, key: int, needed: int, framework: str, frame: FrameType) -> None:
        self.calls[key] = self.calls.get(key, 0) + 1
        if key == self.anchor or self.calls[key] >= needed:
            same = self.anchor in (0, key)
            self.anchor, self.calls = key, {}
            (self.listener.next_step if same else self.listener.count_again)(framework, frame)

    def _torch_optimizer_made(self, frame: FrameType) -> None:
        self.has_optimizer = True
        self.listener.hears("torch", frame)

    def _torch_wrapper_returned(self, frame: FrameType) -> None:
        if self._skips(_optimizer_in(frame), frame):
            return
        if "profile_name" in frame.f_code.co_varnames:  # the one around every step()
            self.compiles_optimizer |= not _is_outermost(frame)
            self._optimizer_stepped("torch", frame)
            if len(self.skipped) < self.to_skip and not self.compiles_optimizer:
                self.listener.tracer.sleep(ALARMS, self._skips)

    def _keras_layer_called(self, frame: FrameType) -> bool:
        return hasattr(frame.f_locals["self"], "fit") and self.call(_keras_backend(), frame)

    def _keras_applied(self, frame: FrameType) -> None:
        if _is_outermost(frame):
            self._optimizer_stepped(_keras_backend(), frame)


def _optimizer_in(frame: FrameType) -> object:
    """A frame that torch.compile has rewritten holds only its arguments."""
    names = frame.f_locals
    return names["self"] if "self" in names else next(iter(names.get("args", ())), None)


def _keras_backend() -> str:
    return str(sys.modules["keras"].backend.backend())


def _is_outermost(frame: FrameType) -> bool:
    caller = frame.f_back
    while caller:
        code = caller.f_code
        if code.co_name in ENCLOSING and code.co_filename.endswith(ENCLOSING[code.co_name]):
            return False
        caller = caller.f_back
    return True
