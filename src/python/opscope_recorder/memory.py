"""What --memory saves beside the trace: the whole of a device's memory, with each block's stack."""

from __future__ import annotations

import os
from contextlib import contextmanager
from sys import modules
from typing import Callable, Iterator

HISTORY_ENTRIES = 200_000


class MemoryKeeper:
    def __init__(self, folder: str, say: Callable[[str], None]) -> None:
        self.folder, self.say = os.path.join(folder, "memory"), say
        self.is_waiting = self.has_history = self.ran_out = False
        # TensorFlow's plain allocator for the CPU tells the profiler nothing.
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")

    @contextmanager
    def _trying(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.say(f"could not {what}: {type(error).__name__}: {error}")

    def _save(self, write: Callable[[str], None], suffix: str, subfolder: str = "") -> None:
        folder = os.path.join(self.folder, subfolder)
        name = f"{os.uname().nodename}-{os.getpid()}{suffix}"
        partial = os.path.join(folder, "." + name)
        with self._trying("save the device's memory"):
            os.makedirs(folder, exist_ok=True)
            write(partial)
            os.replace(partial, os.path.join(folder, name))

    def watch_torch(self) -> None:
        """The history starts when the program sets CUDA up, which must not be done for it."""
        cuda = getattr(modules.get("torch"), "cuda", None)
        if cuda and not self.is_waiting:
            self.is_waiting = True
            with self._trying("keep the allocator's history"):
                cuda._lazy_call(self._start_history)

    def _start_history(self) -> None:
        torch = modules["torch"]
        with self._trying("keep the allocator's history"):
            # C++ frames would name the ops, but can take minutes to resolve.
            torch.cuda.memory._record_memory_history(stacks="python", max_entries=HISTORY_ENTRIES)
            self.has_history = True
            torch._C._cuda_attach_out_of_memory_observer(self._run_out)

    def _run_out(self, *figures: int) -> None:
        """A program may catch the error and go on, so the last snapshot stands."""
        self._save(modules["torch"].cuda.memory._dump_snapshot, ".pickle")
        if not self.ran_out:
            self.say(f"a GPU ran out of memory; to see why, open {self.folder}")
        self.ran_out = True

    def steps_begin(self, framework: str) -> None:
        if framework == "jax":
            self._save(modules["jax"].profiler.save_device_memory_profile, ".prof", "first")

    def steps_end(self, framework: str) -> None:
        if framework == "jax":
            self._save(modules["jax"].profiler.save_device_memory_profile, ".prof")
        elif self.has_history and not self.ran_out:
            self._save(modules["torch"].cuda.memory._dump_snapshot, ".pickle")
        else:
            return
        self.say(f"all of the device's memory, by line, is in {self.folder}")
