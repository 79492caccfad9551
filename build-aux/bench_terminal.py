"""Runs the explorer on a pseudo-terminal, and times its answer to each key."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

COLUMNS, LINES = 160, 50
QUIET_SECONDS = 0.03


@dataclass
class Answer:
    first: float  # seconds from the key to the first byte
    last: float  # and to the last before the terminal goes quiet
    size: int


class Explorer:
    def __init__(self, opscope: str, path: Path, *options: str) -> None:
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        env = dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8", XDG_CONFIG_HOME=os.devnull)
        self.process = subprocess.Popen(
            [opscope, str(path), *options],
            stdin=other_end,
            stdout=other_end,
            env=env,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other_end)
        self.settle()

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def press(self, keys: str, patience: float = 0.3) -> Answer:
        start = time.perf_counter()
        os.write(self.terminal, keys.encode())
        answer = Answer(0, 0, 0)
        while select.select([self.terminal], [], [], QUIET_SECONDS if answer.size else patience)[0]:
            answer.size += len(os.read(self.terminal, 1 << 16))
            answer.last = time.perf_counter() - start
            answer.first = answer.first or answer.last
        return answer

    def settle(self, keys: str = "") -> None:
        """Types keys, and waits until all their work is done."""
        for key in keys or [""]:
            self.press(key)
            before = -1.0
            while before != (now := self.cpu_seconds()):
                before, until = now, time.perf_counter() + 0.3
                while time.perf_counter() < until:
                    self.press("", 0.1)

    def typical(self, keys: str) -> Answer:
        """The median answer to each of the keys."""
        answers = [answer for key in keys if (answer := self.press(key)).size]
        return Answer(
            statistics.median(answer.first for answer in answers),
            statistics.median(answer.last for answer in answers),
            statistics.median_low(answer.size for answer in answers),
        )
