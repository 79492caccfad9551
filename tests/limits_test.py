"""Endless input, and too little memory."""

import gzip
import resource
import subprocess

from fixtures import kineto
from harness import OPSCOPE, Case, main


class Limits(Case):
    def endless(self, start, mebibytes):
        letters = gzip.compress(b"a" * (1 << 20))
        return self.write("endless.gz", gzip.compress(start) + letters * mebibytes)

    def test_a_text_graph_is_refused_before_its_string_ends(self):
        self.assertIn("limit of 16 MiB", self.refused(self.endless(b'node { name: "', 20)))
        constant = b'node { name: "a" op: "Const" attr { value { tensor { tensor_content: "'
        self.assertIn("limit of 1 GiB", self.refused(self.endless(constant, 1030)))

    def capped(self, mebibytes, *args):
        return subprocess.run(
            [OPSCOPE, *args],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2),
        )

    def test_running_out_of_memory_is_a_message_and_spoils_no_export(self):
        if self.capped(16, "--version").returncode:
            self.skipTest("this build cannot start in so little memory, as under a sanitizer")
        ops = [kineto.op(f"{n:x>900}", n, 1) for n in range(20000)]
        self.write("trace.json", kineto.trace(ops))
        self.write("rows.csv", "old")
        done = self.capped(16, "op", "trace.json", "--output=csv:outfile=rows.csv")
        self.assertEqual((done.returncode, done.stderr), (1, b"opscope: out of memory\n"))
        self.assertEqual((self.folder / "rows.csv").read_text(), "old")


if __name__ == "__main__":
    main()
