"""The output formats, and files that are written safely."""

import json
import os
import resource
import signal
import subprocess
import threading

from fixtures import kineto, tf_files
from harness import OPSCOPE, ROOT, Case, main


def ops(*names):
    return kineto.trace([kineto.op(name, 100 * i, 50 - i) for i, name in enumerate(names)])


class Formats(Case):
    def text(self, output, *args):
        return self.opscope(*args, "--output=" + output).stdout

    def test_names_stay_text(self):
        names = ['=cmd("x", 1)', "a|b <i>*c*", "\x1b[2Jred\n", "a;b", "@é"]
        self.write("a.json", ops(*names))
        clean = [name.replace("\x1b", "\\x1b").replace("\n", "\\x0a") for name in names]
        rows = self.json("op", "a.json")["root"]["children"]
        self.assertEqual([row["name"] for row in rows], clean)
        self.assertEqual(list(self.rows("op", "a.json"))[1:], ["'" + clean[0], *clean[1:4], "'@é"])
        self.assertIn("a\\|b \\<i\\>\\*c\\* |", self.text("markdown", "op", "a.json"))
        self.assertIn("\na,b 47\n", self.text("folded", "op", "a.json"))
        for output in "table", "markdown", "csv", "json", "folded", "timeline", "tfprof":
            self.assertNotIn("\x1b", self.text(output, "op", "a.json"))

    def test_markdown(self):
        self.write("a.json", ops("mm", "add"))
        self.assertEqual(
            self.text("markdown", "scope", "a.json", "--select=run_count").splitlines()[2:],
            [
                "| name | runs | % | self |",
                "| :-- | --: | --: | --: |",
                "| \\_TFProfRoot | 2 | 100.0 | - |",
                "| &nbsp;&nbsp;add | 1 | 50.0 | 1 |",
                "| &nbsp;&nbsp;mm | 1 | 50.0 | 1 |",
            ],
        )

    def test_large_counts_keep_every_digit(self):
        self.write("graph.pb", tf_files.node("a", "MatMul"))
        self.write("log", tf_files.logged("a", 2**60 + 1))
        text = self.text("csv", "op", "graph.pb", "log", "--select=float_ops")
        self.assertIn(f"MatMul,1,{2**60 + 1},", text)

    def test_folded_stacks(self):
        self.write("a.json", kineto.trace(kineto.training()))
        lines = self.text("folded", "scope", "a.json").splitlines()
        self.assertIn("Linear_0;aten::linear;aten::addmm 41", lines)

    def test_a_timeline_holds_the_rows_shown_with_their_launches_and_step(self):
        self.write("a.json", kineto.trace(kineto.training()))
        text = self.text("timeline", "op", "a.json", "--step=2", "--show_name_regexes=aten::addmm")
        events = json.loads(text)["traceEvents"]
        self.assertEqual(
            sorted((e["ts"], e["dur"], e["name"]) for e in events if e["ph"] == "X"),
            [
                (100, 100, "ProfilerStep#2"),
                (115, 20, "aten::addmm"),
                (120, 4, "cudaLaunchKernel"),
                (130, 25, "gemm"),
            ],
        )
        self.assertEqual(self.rows("op", "-", stdin=text)["aten::addmm"]["accelerator_micros"], 25)

    def test_a_timeline_needs_events(self):
        self.write("graph.pb", tf_files.GRAPH)
        self.assertIn("no timed events", self.refused("scope", "graph.pb", "--output=timeline"))

    def test_a_timeline_counts_from_its_origin_and_keeps_it(self):
        self.write("a.json", {**kineto.trace(kineto.training()), "baseTimeNanoseconds": 7000})
        for name in "a.json", "again.json":
            self.write("again.json", self.text("timeline", "op", name))
            trace = json.loads((self.folder / "again.json").read_text())
            self.assertEqual(trace["baseTimeNanoseconds"], 1000 * (kineto.EPOCH + 7))
            self.assertEqual(min(e["ts"] for e in trace["traceEvents"] if "ts" in e), 0)

    def test_an_output_that_cannot_be_written_is_refused_before_the_load(self):
        self.write("bad.json", "no profile")
        for file, cause in ("none/a.csv", "No such"), (".", "directory"), ("bad.json", "an input"):
            for command in "op", "advise", "info":
                said = self.refused(command, "bad.json", "--output=json:outfile=" + file)
                self.assertRegex(said, f"^opscope: {file}: .*{cause}")


class Depth(Case):
    DEPTH = 100_000

    def check(self, path, view, total):
        for output in "table", "markdown", "json", "timeline":
            self.opscope(view, path, f"--output={output}:outfile={os.devnull}")
        folded = self.opscope(view, path, "--output=folded").stdout.splitlines()
        self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in folded), total)
        root = self.table(view, path, "--base=" + path, "--show_name_regexes=.*9999")[0]
        self.assertEqual((root["total_micros"], root["delta_total_micros"]), (total, 0))

    def test_a_chain_of_nodes(self):
        nodes = (tf_files.node(f"n{i}", "Neg", [f"n{i - 1}"] * (i > 0)) for i in range(self.DEPTH))
        ran = [tf_files.ran(f"n{i}", 2 * i + 1, 1) for i in range(self.DEPTH)]
        self.write("chain/graph.pb", b"".join(nodes))
        self.write("chain/run_meta", tf_files.run_meta({tf_files.CPU: ran}))
        self.check("chain", "graph", self.DEPTH)
        self.assertEqual(self.table("graph", "chain")[-1]["depth"], self.DEPTH)

    def test_nested_events(self):
        spans = [(i, 2 * (self.DEPTH - i)) for i in range(self.DEPTH)]
        events = [kineto.op("ab"[start % 2], start, length) for start, length in spans]
        events += [kineto.frame("a.py(1): f", *span, tid=2) for span in spans]
        self.write("a.json", kineto.trace(events))
        self.check("a.json", "op", 2 * self.DEPTH)
        self.check("a.json", "scope", 2 * self.DEPTH)
        self.check("a.json", "code", 4 * self.DEPTH)
        last = self.table("scope", "a.json", "--max_depth=300")[-1]
        self.assertEqual(last["name"], "a/b/" * 100 + ".../a")


class Files(Case):
    def setUp(self):
        super().setUp()
        self.write("a.json", ops(*(f"op{i}" * 9 for i in range(40))))
        self.write("out.csv", "old")

    def export(self, name, *inputs, **options):
        return self.opscope("op", *inputs or ["a.json"], "--output=csv:outfile=" + name, **options)

    def assert_nothing_changed(self):
        self.assertEqual((self.folder / "out.csv").read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.json", "out.csv"])

    def test_a_failed_write_keeps_the_old_file(self):
        done = subprocess.run(
            [OPSCOPE, "op", "a.json", "--output=csv:outfile=out.csv"],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"out.csv: File too large", done.stderr)
        self.assert_nothing_changed()

    def test_an_interrupt_leaves_one_whole_file(self):
        self.write("a.json", ops(*(f"op{i}" for i in range(40))))
        command = [OPSCOPE, "shell", "a.json"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, **pipes) as shell:
            export = b"op -max_depth 99 -output csv:outfile=out.csv\n"
            shell.stdin.write(export + b"info\n" + export * 1000)
            shell.stdin.flush()
            shell.stdout.readline()
            shell.send_signal(signal.SIGTERM)
            self.assertEqual(shell.wait(), -signal.SIGTERM)
        self.assertEqual(len((self.folder / "out.csv").read_text().splitlines()), 42)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.json", "out.csv"])

    def test_a_link_and_a_mode_stay(self):
        (self.folder / "link").symlink_to("out.csv")
        (self.folder / "out.csv").chmod(0o600)
        self.export("link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertIn(ROOT, (self.folder / "out.csv").read_text())
        self.assertEqual((self.folder / "out.csv").stat().st_mode & 0o777, 0o600)

    def test_pipes_and_devices_are_written_directly(self):
        os.mkfifo(self.folder / "fifo")
        read = []
        reader = threading.Thread(target=lambda: read.append((self.folder / "fifo").read_text()))
        reader.start()
        self.export("fifo")
        reader.join()
        self.assertEqual(read, [self.export("/dev/stdout").stdout])
        self.assertIn("No space left", self.export("/dev/full", status=1).stderr)
        self.assertIn("no/out.csv: No such file", self.export("no/out.csv", status=1).stderr)

    def test_an_input_is_never_overwritten(self):
        os.link(self.folder / "a.json", self.folder / "same")
        self.write("base.json", ops("mm"))
        self.write("run/graph.pb", tf_files.GRAPH)
        self.write("run/graph.pbtxt", 'node { name: "x" op: "Placeholder" }')
        for name, *inputs in (
            ("same", "a.json"),
            ("base.json", "a.json", "--base=base.json"),
            ("run/graph.pbtxt", "run"),
        ):
            before = (self.folder / name).read_bytes()
            self.assertIn("is an input", self.export(name, *inputs, status=1).stderr)
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_exports_into_the_open_folder_can_be_repeated(self):
        before = self.table("op", ".")
        for _ in range(2):
            self.export("out.csv", ".")
            self.opscope("op", ".", "--output=timeline:outfile=slice.trace.json")
        self.assertEqual(self.table("op", "."), before)


if __name__ == "__main__":
    main()
