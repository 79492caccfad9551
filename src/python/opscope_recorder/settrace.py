"""The tracer for Pythons before 3.12. It hears one thread, and slows all its code, so it is off
while it dozes or sleeps. Line events can be turned off only for a whole frame, so that is done only
where a muted loop is all of it."""

from __future__ import annotations

import sys
from _thread import get_ident
from functools import partial, wraps
from types import FrameType
from typing import Any, Callable

from .lines import COMPREHENSIONS, FRAMEWORKS, is_module_call, package_of
from .tracer import RESUMABLE, Method, Tracer, Watch

AROUND_LOOP = 3  # lines of a function that is hardly more than its loop: def, a start, return


class SettraceTracer(Tracer):
    def __init__(self, watches: list[Watch], on_error: Callable[[Exception], None]) -> None:
        super().__init__(watches, on_error)
        self.muted: list[FrameType] = []
        self.replaced: list[tuple[type, str, Any]] = []  # the real methods, while it sleeps

    def _unmute(self) -> None:
        while self.muted:
            self.muted.pop().f_trace_lines = True

    def renew(self, frame: FrameType | None) -> None:
        self._clear_alarms()
        if sys.gettrace() not in (None, self._call):
            raise RuntimeError("a debugger or a coverage tool is tracing the program")
        self.muted.clear()
        if self.log:
            self.log.on_wake = self._unmute
        sys.settrace(self._call)
        while frame:
            frame.f_trace = self._local_trace(frame)
            frame = frame.f_back

    def stop(self) -> None:
        self.log = None
        self._clear_alarms()
        if sys.gettrace() == self._call:
            sys.settrace(None)

    def doze(self, call: FrameType, module: Any) -> None:
        """Stands in for the module's forward, but only until `call` has looked that up."""
        names = vars(module)
        if self.log or "forward" in names or sys.gettrace() != self._call:
            return

        def put_back(frame: FrameType, event: str, argument: object) -> Any:
            names.pop("forward", None)
            sys.settrace(self._call)
            return self._call(frame, event, argument)

        names["forward"] = partial(_untraced, module.forward)
        sys.settrace(put_back)

    def sleep(self, alarms: list[Method], passes: Callable[[object, FrameType], bool]) -> None:
        def wrap(real: Any) -> Any:
            @wraps(real)
            def alarm(owner: object, /, *args: Any, **kwargs: Any) -> Any:
                caller = sys._getframe(1)
                if not passes(owner, caller) and self.replaced and get_ident() == self.thread:
                    try:
                        self.renew(caller)
                    except Exception as error:
                        self.on_error(error)
                return real(owner, *args, **kwargs)

            return alarm

        kinds = [(getattr(sys.modules.get(home), kind, None), name) for home, kind, name in alarms]
        if self.log or not all(hasattr(kind, name) for kind, name in kinds):
            return
        self.stop()
        self.replaced = [(kind, name, getattr(kind, name)) for kind, name in kinds if kind]
        for kind, name, real in self.replaced:
            setattr(kind, name, wrap(real))

    def _clear_alarms(self) -> None:
        while self.replaced:
            setattr(*self.replaced.pop())

    def _local_trace(self, frame: FrameType) -> Any:
        code = frame.f_code
        watch = self.watch_of(code)
        lines = frame.f_trace_lines = bool(self.log and self.log.follows(code))
        ends = (watch and watch.leave) or (self.log and is_module_call(code))
        return self._event if lines or ends else None

    def _call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        name = code.co_name  # a generator expression comes here for each of its items
        if name in COMPREHENSIONS or not (self.log or name in self.watches):
            return None
        try:
            if self.muted and self.log and self.log.is_muted(code):
                return None
            if self.muted and self.log and package_of(code.co_filename) in FRAMEWORKS:
                self.log.enter(frame)
            watch, log = self.watch_of(code), self.log
            if watch and watch.enter:
                watch.enter(frame)
            if log and log is self.log and is_module_call(code):
                log.enter(frame)
            elif self.log and code.co_flags & RESUMABLE and self.log.follows(code):
                self.log.line(frame, frame.f_lineno or 0)  # a generator that goes on
            return self._local_trace(frame)
        except Exception as error:
            self.on_error(error)
        return None

    def _event(self, frame: FrameType, event: str, argument: object) -> Any:
        try:
            if event == "line" and self.log:
                if self.log.line(frame, frame.f_lineno or 0) and frame not in self.muted:
                    frame.f_trace_lines = self.log.lines_unmuted(frame.f_code) > AROUND_LOOP
                    self.muted.append(frame)
            elif event == "return":
                watch = self.watch_of(frame.f_code)
                if watch and watch.leave:
                    watch.leave(frame)
                elif self.log:
                    self.log.leave(frame)
        except Exception as error:
            self.on_error(error)
        return frame.f_trace


def _untraced(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    trace = sys.gettrace()
    try:
        sys.settrace(None)
        return function(*args, **kwargs)
    finally:
        if not sys.gettrace():  # else a debugger has started
            sys.settrace(trace)
