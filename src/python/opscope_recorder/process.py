"""A session that lasts as long as its process, under `opscope run` (src/cli/run_command.c).

The two talk through files in a private folder, the mailbox:

    started     exists once any process has loaded the recorder
    notes       lines for the user
    stepless    more, for when no process has taken a step
    requests    grows by a byte for each SIGUSR1, so that whichever process gets it, all hear of it
"""

from __future__ import annotations

import atexit
import os
import sys
from _thread import start_new_thread
from contextlib import suppress
from time import sleep
from types import FrameType

from .session import Session, Settings

POLL_SECONDS = 0.1


class ProcessSession(Session):
    def __init__(self, settings: Settings, mailbox: str) -> None:
        super().__init__(settings)
        self.mailbox = mailbox

    def post(self, name: str, text: str) -> None:
        with suppress(OSError):  # `opscope run` may have gone
            with open(os.path.join(self.mailbox, name), "a", errors="replace") as file:
                file.write(text)

    def say(self, text: str, stepless: bool = False) -> None:
        self.post("stepless" if stepless else "notes", " ".join(text.split()) + "\n")

    def announce(self, folder: str) -> None:
        if os.isatty(2) and not self.settings.stop:
            os.write(2, os.fsencode(f"opscope: recorded; while this goes on, open {folder}\n"))

    def end(self) -> None:
        super().end()
        # Python dies by SIGINT after a Ctrl-C only if the last text that it ran raised that, and
        # importing a module may run another.
        if getattr(sys, "last_type", None) is KeyboardInterrupt and not hasattr(sys, "ps1"):
            with suppress(KeyboardInterrupt):
                exec("raise KeyboardInterrupt")

    def forked(self) -> None:
        super().forked()
        if self.settings.on_signal:
            self.listen()

    def listen(self) -> None:
        import signal

        path = os.path.join(self.mailbox, "requests")
        relayed: list[bool] = []

        def on_signal(number: int, frame: FrameType | None) -> None:
            if relayed:
                relayed.clear()
                self.request(frame)  # a handler runs on the main thread, which older tracers need
            else:
                self.post("requests", "+")

        def relay() -> None:
            seen = 0
            while not self.over:
                sleep(POLL_SECONDS)
                size = os.path.getsize(path) if os.path.exists(path) else seen
                if size > seen and self.waiting:
                    seen = size
                    if signal.getsignal(signal.SIGUSR1) is on_signal:
                        relayed.append(True)
                        os.kill(os.getpid(), signal.SIGUSR1)
                    else:  # the program has taken the signal for itself
                        self.request(None)

        signal.signal(signal.SIGUSR1, on_signal)
        start_new_thread(relay, ())


def start(mailbox: str) -> None:
    *numbers, folder = os.environ["OPSCOPE_RUN"].split(" ", 5)
    skip, steps, stop, on_signal, memory = map(int, numbers)
    settings = Settings(folder, skip, steps, bool(stop), bool(on_signal), bool(memory))
    session = ProcessSession(settings, mailbox)
    session.post("started", "")
    atexit.register(session.end)
    os.register_at_fork(after_in_child=session.forked)
    if on_signal:
        session.listen()
    session.start()
