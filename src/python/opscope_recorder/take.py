"""One recording: the log of lines and the steps, written into a framework's own profile."""

from __future__ import annotations

import os
from _thread import get_native_id
from contextlib import contextmanager
from typing import Any, Iterable, Iterator, NamedTuple, Sequence, TextIO

from .lines import Line, LineLog

LARGEST_SOURCE = 4 << 20
NOISE = rb"USDT:|STAGE:|.*(execution_trace_observer.cpp|kineto_shim.cpp|profiler_session.cc|xplane)"


class Step(NamedTuple):
    number: int
    start: int  # nanoseconds since 1970
    end: int


class Take:
    """Of Python alone. A subclass runs a framework's profiler too."""

    def __init__(self, folder: str) -> None:
        self.name = f"{os.uname().nodename}-{os.getpid()}"
        self.scratch = os.path.join(folder, "." + self.name)  # where its files are until whole
        self.stem = os.path.join(self.scratch, self.name)
        self.thread = get_native_id()

    def start(self, memory: bool, dataflow: bool) -> None:
        pass

    def finish(self, log: LineLog, steps: list[Step], folder: str) -> None:
        try:
            self.stop()
            os.makedirs(self.scratch, exist_ok=True)
            self.write(log, steps)
            os.makedirs(folder, exist_ok=True)
            for name in os.listdir(self.scratch):
                os.replace(os.path.join(self.scratch, name), os.path.join(folder, name))
        finally:
            self._clear()

    def abandon(self) -> None:
        try:
            self.stop()
        finally:
            self._clear()

    def _clear(self) -> None:
        from shutil import rmtree

        rmtree(self.scratch, ignore_errors=True)

    def settle(self) -> None:
        """Waits for work that the framework runs behind the program's back."""

    def end_first_step(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def forked(self) -> None:
        """In a child process, which has the parent's profiler."""

    def translate(self, line: Line, owner: Any) -> Sequence[Line] | None:
        return None

    def write(self, log: LineLog, steps: list[Step]) -> None:
        with open(self.stem + ".pt.trace.json", "w", encoding="ascii") as out:
            out.write('{"schemaVersion":1,"traceEvents":[\n')
            sources = self.write_events(out, log, steps, log.times[0])
            out.write('{"ph":"M","name":"process_name","pid":%d,' % os.getpid())
            out.write('"args":{"name":"python"}}]' + sources)

    def spans(self, log: LineLog, steps: list[Step]) -> list[tuple[Line, int, int]]:
        cuts = {time for step in steps for time in (step.start, step.end)}
        return list(log.spans(list(cuts), self.translate))

    def write_events(self, out: TextIO, log: LineLog, steps: list[Step], origin: int) -> str:
        """Writes the steps and lines as Chrome's events. Returns the sources, to end the file."""
        from json import dumps

        spans = self.spans(log, steps)
        lines = {line for line, _, _ in spans}
        place = f'"ph":"X","pid":{os.getpid()},"tid":{self.thread}'

        def head(category: str, name: str) -> str:
            return f'{{{place},"cat":"{category}","name":{dumps(name)},'

        def put(head: str, start: int, end: int) -> None:
            out.write(
                '%s"ts":%d.%03d,"dur":%d.%03d},\n'
                % (head, *divmod(start - origin, 1000), *divmod(end - start, 1000))
            )

        for step in steps:
            put(head("user_annotation", f"ProfilerStep#{step.number}"), step.start, step.end)
        heads = {
            line: head(
                "python_function", ("%s(%d): %s" % line if line[0] else "nn.Module: " + line[2])
            )
            for line in lines
        }
        for line, start, end in spans:
            put(heads[line], start, end)
        return f',\n"opscopeSources":{dumps(read_sources(file for file, _, _ in lines))}}}\n'


def read_sources(files: Iterable[str]) -> dict[str, str]:
    import linecache  # it knows a notebook's cells too

    texts = {file: "".join(linecache.getlines(file)) for file in sorted(set(files))}
    return {file: text for file, text in texts.items() if 0 < len(text) <= LARGEST_SOURCE}


@contextmanager
def undisturbed() -> Iterator[None]:
    """Keeps a profiler's chatter off the program's standard error, and holds back Ctrl-C."""
    import re
    import signal
    import tempfile
    import threading
    import warnings

    interrupts = []
    handler = signal.getsignal(signal.SIGINT)
    holding = callable(handler) and threading.current_thread() is threading.main_thread()
    with tempfile.TemporaryFile() as said, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if holding:
            signal.signal(signal.SIGINT, lambda number, frame: interrupts.append(number))
        real = os.dup(2)
        os.dup2(said.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real, 2)
            os.close(real)
            said.seek(0)  # another thread may have had something to say
            os.write(2, b"".join(line for line in said if not re.match(NOISE, line)))
            if holding:
                signal.signal(signal.SIGINT, handler)
    if interrupts:
        signal.raise_signal(signal.SIGINT)
