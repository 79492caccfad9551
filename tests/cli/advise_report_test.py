"""How advice is written, and what holds for any profile."""

import fcntl
import os
import pty
import random
import struct
import subprocess
import termios

import harness
from fixtures import advice, kineto as k
from fixtures.advice import LOADER, busy, launch, steps

ODD_NAME = 'a|b *"c"* \x1b[31m'


class Report(advice.Case):
    def starved(self):
        body = [k.annotation(LOADER, 0, 4000), k.op(ODD_NAME, 4000, 6000)]
        return self.write("trace.json", steps(body))

    def test_json(self):
        result = self.json("advise", self.starved())
        expected = {
            "checker": "input_wait",
            "severity": "high",
            "micros_at_stake": 4000,
            "view": "op",
            "row": LOADER,
            "step": None,
        }
        self.assertIn("40% of the step (limit 5%)", result["findings"][0].pop("message")[:75])
        self.assertEqual(result["findings"][0], expected)

    def test_what_to_record(self):
        result = self.json("advise", self.starved())
        skipped = {entry["checker"]: entry["message"] for entry in result["skipped"]}
        self.assertIn("with_stack=True", skipped["costliest_lines"])
        self.assertIn("profile_memory=True", skipped["peak_memory"])
        self.assertIn("ProfilerActivity.CUDA", skipped["low_utilization"])
        self.assertIn("schedule", skipped["slow_step"])

    def test_table(self):
        text = self.opscope("advise", self.starved()).stdout
        self.assertEqual(text.splitlines()[3].split(), ["4.00", "ms", "high", "input_wait"])
        self.assertIn(f"See: op view, {LOADER}\n", text)
        self.assertRegex(text, r"^Input limits the step: 40% of its 10.0 ms, and compute takes 60%")
        self.assertRegex(text, r"\nNot checked: [^\n]*no GPU work[^\n]*--not_checked[^\n]*\n$")
        opened = self.opscope("advise", self.starved(), "--not_checked").stdout
        self.assertEqual(opened.count("ProfilerActivity.CUDA"), 1)
        self.assertNotIn("\x1b", text)

    def test_the_table_fits_the_terminal(self):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as screen:
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
            command = [harness.OPSCOPE, "advise", self.starved()]
            subprocess.run(
                command, cwd=self.folder, env=self.env, stdout=theirs, check=True, timeout=120
            )
            lines = screen.read(4096).decode().splitlines()
            os.close(theirs)
        self.assertIn(max(map(len, lines)), range(50, 61))

    def test_markdown(self):
        text = self.opscope("advise", self.starved(), "--output=markdown").stdout
        self.assertIn("| 4.00 ms | high | input\\_wait | Waiting for input", text)
        self.assertRegex(text, r"<details><summary>Not checked: .*</summary>\n\n- ")
        self.assertIn('a\\|b \\*"c"\\*', text)

    def test_long_kernel_names_are_shortened(self):
        name = "void at::native::reduce_kernel<512, 1, " + "at::native::Op<float>, " * 20 + ">(int)"
        profile = steps([k.kernel(name, 1, 0, 9000)])
        finding = self.fires("costliest_ops", profile, says=["op: at::native::reduce_kernel, 100%"])
        self.assertEqual(finding["row"], name)

    def test_random_traces_keep_stakes_in_order_and_their_sum_within_the_step(self):
        names = [
            LOADER, "aten::sort", "aten::select", "gloo:all_reduce", "aten::item", "backend_compile"
        ]
        kernels = ["ncclKernel", "sgemm", "nchwToNhwc", "Memcpy DtoH"]
        generator = random.Random(7)

        def body():
            events = []
            for _ in range(generator.randrange(12)):
                start, length = generator.randrange(10_000), generator.choice([0, 3, 900, 30_000])
                events += generator.choice(
                    [
                        [k.op(generator.choice(names), start, length, tid=generator.randrange(3))],
                        [k.call(0, start, length, "cudaStreamSynchronize")],
                        launch("aten::mm", start, length, generator.choice(kernels)),
                        busy(start, start + length, device=1),
                    ]
                )
            return events

        for _ in range(25):
            walls = [generator.choice([0, 5000, 10_000, 40_000]) for _ in range(3)]
            ranks = range(generator.randint(1, 3))
            self.advice(*(steps(body(), body(), body(), walls=walls, rank=rank) for rank in ranks))


if __name__ == "__main__":
    harness.main()
