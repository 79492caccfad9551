"""A take with PyTorch's profiler, and its execution trace for the first step."""

from __future__ import annotations

import os
import re
import shutil
from bisect import bisect_right
from sys import modules
from typing import Any, Sequence

from .lines import Line, LineLog, is_programs
from .take import Step, Take

END_BYTES = 1 << 20  # a trace's own keys lie within so many bytes of its ends


class TorchTake(Take):
    def start(self, memory: bool, dataflow: bool) -> None:
        self.torch = torch = modules["torch"]
        kinds = torch.profiler.ProfilerActivity
        # Asking a device for its events would set it up, if the program has not.
        devices = [
            getattr(kinds, name.upper())
            for name in ("cuda", "xpu")
            if getattr(getattr(torch, name, None), "is_initialized", bool)()
        ]
        torch.autograd._enable_record_function(True)
        self.profile = torch.profiler.profile(
            activities=[kinds.CPU, *devices], record_shapes=True, profile_memory=memory
        )
        self.profile.start()
        self.observer = None
        if dataflow and hasattr(torch.profiler, "ExecutionTraceObserver"):
            os.makedirs(self.scratch, exist_ok=True)
            self.observer = torch.profiler.ExecutionTraceObserver()
            self.observer.register_callback(self.stem + ".et.json")
            self.observer.start()

    def end_first_step(self) -> None:
        """Only disables the observer. Freeing it now could crash a collective's thread, which may
        still be inside its callback."""
        if self.observer:
            self.observer.stop()

    def stop(self) -> None:
        self.end_first_step()
        self.profile.stop()
        if self.observer:
            self.observer.unregister_callback()
        self.observer = None

    def forked(self) -> None:
        self.torch.autograd._enable_record_function(False)
        self.scratch += "-forked"  # the parent's files are not this process's to end or clear
        if self.observer:
            self.observer._registered = False
        self.observer = None

    def translate(self, line: Line, owner: Any) -> Sequence[Line] | None:
        """torch.compile keeps the stack of each node that it generates code for."""
        file, number, function = line
        resumed = re.fullmatch(r"torch_dynamo_resume_in_(.*)_at_\d+", function)
        if resumed:
            return [(file, number, resumed[1])]
        cache = getattr(modules.get("torch._inductor.codecache"), "PyCodeCache", None)
        if file.startswith("<eval_with_key"):
            module, first = owner
            index = (getattr(module, "_lineno_map", None) or {}).get(number - first)
            stack = "" if index is None else list(module.graph.nodes)[index].stack_trace
        elif cache and file in cache.linemaps:
            starts, stacks = cache.linemaps[file] or ((), ())
            stack = ("", *stacks)[bisect_right(starts, number)]
        else:
            return None
        frames = re.findall(r'File "(.+)", line (\d+), in (.+)', stack or "")
        return [(file, int(number), name) for file, number, name in frames if is_programs(file)]

    def write(self, log: LineLog, steps: list[Step]) -> None:
        theirs = self.stem + ".torch"
        self.profile.export_chrome_trace(theirs)
        with open(theirs, "rb") as trace:
            head = trace.read(END_BYTES)
            trace.seek(max(os.path.getsize(theirs) - END_BYTES, 0))
            tail = trace.read()
            base = re.search(rb'"baseTimeNanoseconds": *(\d+)', head + tail)
            events = re.search(rb'"traceEvents": *\[', head)
            if not events:
                raise ValueError("PyTorch's trace has no events")
            trace.seek(events.end())
            with open(self.stem + ".pt.trace.json", "w", encoding="ascii") as out:
                out.buffer.write(head[: events.end()])
                sources = self.write_events(out, log, steps, int(base[1]) if base else 0)
                out.flush()
                shutil.copyfileobj(trace, out.buffer)
                out.buffer.seek(tail.rindex(b"}") - len(tail), os.SEEK_CUR)
                out.buffer.write(sources.encode())
        os.remove(theirs)
