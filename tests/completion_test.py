"""Shell completion, tried by pressing Tab in each shell that is installed."""

import os
import pty
import select
import shutil
import subprocess

from harness import Case, main

PATIENCE = 120  # seconds without any output
TYPED = {
    "sco": "scope",
    "step1": "step1.json",
    "op --order_by=micr": "op --order_by=micros",
    "op --select=micros,byt": "op --select=micros,bytes",
    "op --base=ste": "op --base=step1.json",
    "--theme li": "--theme light",
}


class Completion(Case):
    def read_until(self, terminal, word):
        shown = b""
        while word not in shown:
            self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], shown)
            shown += os.read(terminal, 4096)

    def check(self, shell, options, setup):
        if not shutil.which(shell):
            self.skipTest(f"{shell} is not installed")
        self.write("step1.json", "")
        self.write("_opscope", self.opscope(f"--completion={shell}").stdout)
        self.write("bin/opscope", '#!/bin/sh\necho "$*" >>got\necho recorded\n')
        (self.folder / "bin/opscope").chmod(0o755)
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = subprocess.Popen(
            ["setsid", "--ctty", shell, *options],
            cwd=self.folder,
            env=dict(self.env, TERM="dumb", PATH=f"{self.folder}/bin:{os.environ['PATH']}"),
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
        )
        os.close(other_end)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        keys = "".join(f"opscope {typed}\t\n" for typed in TYPED)
        os.write(terminal, f"{setup}\n{keys}echo fin''ished\n".encode())
        self.read_until(terminal, b"finished")
        self.assertEqual((self.folder / "got").read_text().splitlines(), list(TYPED.values()))

    def test_bash(self):
        self.check("bash", ["--norc"], "source _opscope")

    def test_zsh(self):
        self.check("zsh", ["-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")

    def test_fish(self):
        self.check("fish", ["--no-config"], "source _opscope")


if __name__ == "__main__":
    main()
