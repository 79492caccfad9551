"""The tracer for Python 3.12 and later. Code that is of no interest runs at full speed."""

from __future__ import annotations

import sys
from _thread import get_ident
from types import CodeType, FrameType
from typing import Any, Callable

from .lines import is_module_call
from .tracer import RESUMABLE, Tracer, Watch


class MonitoringTracer(Tracer):
    def __init__(self, watches: list[Watch], on_error: Callable[[Exception], None]) -> None:
        super().__init__(watches, on_error)
        self.api: Any = getattr(sys, "monitoring")
        self.tool: int | None = None
        self.heard: dict[int, tuple[CodeType, Watch | None]] = {}  # the code with events of its own
        self.muted: dict[int, CodeType] = {}
        self.module_call: CodeType | None = None
        self.forwards: dict[int, bool] = {}  # by their code: whether one has been heard to return
        self.dozes_in = 0  # the id of a module's call

    def renew(self, frame: FrameType | None) -> None:
        api, events = self.api, self.api.events
        if self.tool is None:
            free = [tool for tool in (4, 3, 2) if not api.get_tool(tool)]
            if not free:
                raise RuntimeError("other tools hold all of sys.monitoring")
            self.tool = free[0]
            api.use_tool_id(self.tool, "opscope")
            for event, callback in (
                (events.PY_START, self._start),
                (events.PY_RESUME, self._resume),
                (events.LINE, self._line),
                (events.PY_RETURN, self._leave),
                (events.PY_YIELD, self._leave),
                (events.PY_UNWIND, self._unwind),
            ):
                api.register_callback(self.tool, event, callback)
        self._wake()
        self.forwards.clear()
        for code, _ in list(self.heard.values()):
            self._subscribe(code)
        while frame:
            self._subscribe(frame.f_code)
            frame = frame.f_back
        lines = events.PY_RESUME | events.PY_UNWIND if self.log else 0
        api.set_events(self.tool, events.PY_START | lines)
        if self.log:
            self.log.on_wake = self._unmute
        api.restart_events()

    def stop(self) -> None:
        self.log = None
        if self.tool is not None:
            self.api.set_events(self.tool, 0)
            for code, _ in self.heard.values():
                self.api.set_local_events(self.tool, code, 0)
            self.api.free_tool_id(self.tool)
        self.tool, self.dozes_in = None, 0
        self.heard.clear()

    def doze(self, call: FrameType, module: Any) -> None:
        code = getattr(module.forward, "__code__", None)
        if self.log or self.tool is None or not isinstance(code, CodeType):
            return
        returns = self.forwards.get(id(code))
        if returns:
            self.dozes_in = id(call)
            self.api.register_callback(self.tool, self.api.events.PY_START, None)
        elif returns is None and not code.co_flags & RESUMABLE:
            self.forwards[id(code)] = False
            self._subscribe(code)
            self.api.set_events(self.tool, self.api.events.PY_START | self.api.events.PY_UNWIND)

    def _wake(self) -> None:
        self.dozes_in = 0
        self.api.register_callback(self.tool, self.api.events.PY_START, self._start)

    def _subscribe(self, code: CodeType) -> Watch | None:
        events, watch = self.api.events, self.watch_of(code)
        wanted = events.PY_RETURN if (watch and watch.leave) or id(code) in self.forwards else 0
        self.module_call = code if is_module_call(code) else self.module_call
        if self.log and code is self.module_call:
            wanted |= events.PY_RETURN
        elif self.log and self.log.follows(code):
            wanted |= events.LINE | events.PY_RETURN | events.PY_YIELD
        if wanted or watch or id(code) in self.heard:
            self.heard[id(code)] = code, watch
            self.api.set_local_events(self.tool, code, wanted)
        return watch

    def _unmute(self) -> None:
        while self.muted:
            _, code = self.muted.popitem()
            self.api.set_local_events(self.tool, code, 0)
            self._subscribe(code)

    def _start(self, code: CodeType, offset: int) -> object:
        try:
            known = self.heard.get(id(code))
            watch = known[1] if known else self._subscribe(code)
            if not (watch and watch.enter):
                return self.api.DISABLE
            frame, log = sys._getframe(1), self.log
            if watch.enter(frame) and not self.log:
                return self.api.DISABLE
            if log and log is self.log and get_ident() == self.thread and code is self.module_call:
                log.enter(frame)
        except Exception as error:
            self.on_error(error)
        return None

    def _resume(self, code: CodeType, offset: int) -> object:
        try:
            if id(code) not in self.heard:
                self._subscribe(code)
            if self.log and self.log.follows(code):  # its line has no event of its own
                if get_ident() == self.thread:
                    frame = sys._getframe(1)
                    self.log.line(frame, frame.f_lineno or 0)
                return None
        except Exception as error:
            self.on_error(error)
        return self.api.DISABLE

    def _line(self, code: CodeType, number: int) -> object:
        try:
            if self.log and get_ident() == self.thread and self.log.line(sys._getframe(1), number):
                self.muted[id(code)] = code
                return self.api.DISABLE
        except Exception as error:
            self.on_error(error)
        return None

    def _leave(self, code: CodeType, offset: int, value: object) -> object:
        try:
            frame = sys._getframe(1)
            if id(code) in self.forwards:
                self.forwards[id(code)], call = True, frame.f_back
                if not call or id(call) == self.dozes_in or call.f_code is not self.module_call:
                    self._wake()  # unless this was an inner module of the same class
            _, watch = self.heard.get(id(code), (None, None))
            if watch and watch.leave:
                watch.leave(frame)
            elif self.log and get_ident() == self.thread and self.log.leave(frame):
                self.muted[id(code)] = code
                return self.api.DISABLE
        except Exception as error:
            self.on_error(error)
        return None

    def _unwind(self, code: CodeType, offset: int, raised: object) -> None:
        try:
            if self.dozes_in and code is self.module_call:
                self._wake()
            elif self.log and id(code) in self.heard and get_ident() == self.thread:
                self.log.leave(sys._getframe(1))
        except Exception as error:
            self.on_error(error)
