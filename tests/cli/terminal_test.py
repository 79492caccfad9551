"""What only a real terminal shows: the explorer and the shell under tmux."""

import base64
import os
import re
import shlex
import signal
import subprocess
import time

from fixtures import kineto
from harness import OPSCOPE, Case, main

PATIENCE = 60
PROGRAM = shlex.quote(OPSCOPE)


class Terminal(Case):
    def setUp(self):
        super().setUp()
        self.env.pop("TMUX", None)
        shell = ["env", r"PS1=ready\#>", "HISTFILE=", "TERM=xterm-256color"]
        shell += ["bash", "--norc", "--noediting"]
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", *shell)
        self.addCleanup(self.tmux, "kill-server")
        self.commands = 0
        self.type("stty -g >modes")

    def tmux(self, *words):
        command = ["tmux", "-f", os.devnull, "-S", str(self.folder / "socket"), *words]
        return subprocess.check_output(command, cwd=self.folder, env=self.env, encoding="utf-8")

    def type(self, line):
        """Waits for the next prompt first: what is typed in raw mode would never end its line."""
        self.commands += 1
        self.wait_for(f"ready{self.commands}>")
        self.tmux("send-keys", "-l", line + "\r")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            if time.monotonic() > deadline:
                self.fail("gave up waiting, at:\n" + self.tmux("capture-pane", "-p"))
            time.sleep(0.02)

    def wait_for(self, text):
        self.until(lambda: text in self.tmux("capture-pane", "-p"))

    def modes(self):
        return self.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}").strip()

    def start(self, arguments="--demo=tfprof", before=""):
        self.type(f"{before}sh -c 'echo $$ >pid; exec \"$@\"' - {PROGRAM} {arguments}")
        self.until(lambda: self.modes().startswith("11"))

    def assert_restored(self, status):
        number = self.commands
        self.type(f'echo "{number}: status $?, modes $(stty -g | cmp - modes && echo kept)"')
        self.wait_for(f"{number}: status {status}, modes kept")
        self.assertEqual(self.modes(), "001")

    def test_quitting_restores_the_terminal(self):
        for key in "q", "Q", "C-c":
            self.start()
            self.wait_for("TopKV2")
            self.press(key)
            self.assert_restored(0)

    def test_so_does_a_signal_or_a_crash(self):
        for number in signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV:
            self.start(before="ulimit -c 0; ")
            self.wait_for("TopKV2")
            os.kill(int((self.folder / "pid").read_text()), number)
            self.assert_restored(128 + number)

    def test_so_does_a_file_that_does_not_load(self):
        self.type(f"{PROGRAM} absent.json")
        self.wait_for("absent.json: No such file")
        self.assert_restored(1)

    def test_suspend_and_resume(self):
        self.start()
        self.press("C-z")
        self.wait_for("Stopped")
        self.assert_restored(128 + signal.SIGTSTP)
        self.type("fg")
        self.wait_for("TopKV2")
        self.press("Home")
        self.wait_for(" 1 of ")

    def test_resize(self):
        self.start()
        self.tmux("resize-window", "-x", "2", "-y", "2")
        self.tmux("resize-window", "-x", "170", "-y", "40")
        self.wait_for("─ Details ─")

    def test_a_piped_profile_and_a_click(self):
        self.write("trace.json", kineto.trace(kineto.training()))
        self.start("-", before="cat trace.json | ")
        self.wait_for("AddmmBackward0")
        column = self.tmux("capture-pane", "-p").index("4 Op") + 1
        self.tmux("send-keys", "-l", f"\x1b[<0;{column};1M\x1b[<0;{column};1m")
        self.wait_for("[4 Op]")

    def test_q_works_while_loading(self):
        os.mkfifo(self.folder / "slow")
        self.start("slow")
        self.wait_for("Loading")
        self.press("q")
        self.assert_restored(0)

    def test_copy_reaches_the_clipboard(self):
        self.start(before="TMUX= ")
        self.wait_for("TopKV2")
        self.tmux("pipe-pane", f"cat >{shlex.quote(str(self.folder / 'bytes'))}")
        self.press("y")
        wanted = b"\x1b]52;c;" + base64.b64encode(b"block_2/mlp/gate/sort/TopKV2") + b"\a"
        self.until(lambda: any(wanted in f.read_bytes() for f in self.folder.glob("bytes")))

    def test_copy_inside_tmux_with_its_defaults(self):
        self.start()
        self.wait_for("TopKV2")
        self.press("y")
        self.wait_for("copied block_2")
        self.assertEqual(self.tmux("show-buffer"), "block_2/mlp/gate/sort/TopKV2")
        self.press("q")
        self.start(before="TMUX= TERM=screen ")
        self.wait_for("TopKV2")
        self.press("y")
        self.wait_for("set-clipboard")

    def test_an_unknown_terminal_falls_back(self):
        self.start(before="TERM=xterm-unheard-of ")
        self.wait_for("unknown here; using xterm-256color")
        self.wait_for("TopKV2")
        self.press("Home")
        self.wait_for(" 1 of ")

    def test_a_theme_wins_over_no_color(self):
        self.start("--demo=tfprof --theme=dark", before="NO_COLOR=1 ")
        self.wait_for("TopKV2")
        self.assertIn("\x1b[48;5", self.tmux("capture-pane", "-p", "-e").splitlines()[0])

    def test_colours_unless_refused(self):
        for before, coloured in ("", True), ("NO_COLOR=1 ", False), ("TERM=xterm ", True):
            self.start(before=before)
            self.wait_for("TopKV2")
            header = self.tmux("capture-pane", "-p", "-e").splitlines()[0]
            self.assertEqual("\x1b[48;5" in header or "\x1b[44" in header, coloured, before)
            self.press("q")

    def test_a_bar_keeps_its_colour_under_the_cursor(self):
        self.start()
        red_bar = re.compile(r"TopKV2.*38;5;203m[^ ]*█")
        self.until(lambda: red_bar.search(self.tmux("capture-pane", "-p", "-e")))

    def test_the_shell_edits_completes_and_remembers(self):
        self.type(f"{PROGRAM} shell --demo=tfprof")
        self.wait_for("opscope>")
        self.press("op -max_d", "Tab", " 0 -order_by micros", "Enter")
        self.wait_for("TopKV2")
        self.press("Up", "C-w", "name", "Enter")
        self.wait_for("opscope> op -max_depth 0 -order_by name")
        self.until(lambda: self.tmux("capture-pane", "-p").rstrip().endswith("opscope>"))
        self.press("C-d")
        self.assert_restored(0)


if __name__ == "__main__":
    main()
