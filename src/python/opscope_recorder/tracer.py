"""Hears from the interpreter which functions and lines one thread runs. Nothing is patched, so a
compiler that inspects the program sees it as it is; settrace.py has two exceptions."""

from __future__ import annotations

import os
from _thread import get_ident
from types import CodeType, FrameType
from typing import Any, Callable, NamedTuple, Tuple

from .lines import LineLog

RESUMABLE = 0x20 | 0x80 | 0x200  # the flags of generators and coroutines

Method = Tuple[str, str, str]  # module, class, name


class Watch(NamedTuple):
    """What to do as a function starts or returns. `enter` is True to hear no more until `renew`."""

    file: str  # the end of its path
    function: str
    enter: Callable[[FrameType], bool | None] | None = None
    leave: Callable[[FrameType], None] | None = None


class Tracer:
    def __init__(self, watches: list[Watch], on_error: Callable[[Exception], None]) -> None:
        self.watches: dict[str, list[Watch]] = {}
        for watch in watches:
            watch = watch._replace(file=os.sep + watch.file.replace("/", os.sep))
            self.watches.setdefault(watch.function, []).append(watch)
        self.on_error = on_error
        self.log: LineLog | None = None
        self.thread = 0  # whose lines are logged

    def watch_of(self, code: CodeType) -> Watch | None:
        for watch in self.watches.get(code.co_name, ()):
            if code.co_filename.endswith(watch.file):
                return watch
        return None

    def follow(self, log: LineLog | None, frame: FrameType | None = None) -> None:
        """Logs this thread's lines from `frame` on, or with no log, stops."""
        self.log, self.thread = log, get_ident()
        self.renew(frame)
        if log and frame:
            log.enter(frame)

    def renew(self, frame: FrameType | None) -> None:
        """Starts, or hears again what it stopped hearing."""
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def doze(self, call: FrameType, module: Any) -> None:
        """A module's `call` is about to run its forward, and nothing in there matters."""

    def sleep(self, alarms: list[Method], passes: Callable[[object, FrameType], bool]) -> None:
        """Nothing matters until one of the `alarms` is called, nor then if `passes` is True of its
        object and its caller."""
