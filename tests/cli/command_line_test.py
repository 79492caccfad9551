"""Flags, messages, and tables on a terminal."""

import contextlib
import fcntl
import os
import pty
import signal
import struct
import subprocess
import termios

from fixtures import kineto
from harness import OPSCOPE, Case, main

KERNEL = (
    "void at::native::(anonymous namespace)::elementwise_kernel<4, at::native::AddFunctor<float>, "
    + "at::detail::Array<char*, 3>, " * 12
    + "int>(int, at::native::AddFunctor<float>)"
)
COLUMNS = "--select=micros,accelerator_micros,run_count"


class CommandLine(Case):
    def setUp(self):
        super().setUp()
        self.write("a.json", kineto.trace(kineto.training()))

    def on_terminal(self, *args, rows=24, columns=80):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        shown = b""
        with subprocess.Popen([OPSCOPE, *args], cwd=self.folder, env=self.env, stdout=theirs):
            os.close(theirs)
            with contextlib.suppress(OSError):
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        return shown.decode().splitlines()

    def test_the_summary(self):
        lines = self.opscope("a.json", "--select=micros").stdout.splitlines()
        self.assertEqual(lines[0], "a.json: kineto, 20 events, 2 steps")
        self.assertIn("         2     130 us     100 us", lines)
        self.assertIn("a.json: op view, mean of 2 steps, 115 us wall", lines)
        self.assertIn("41.0 us   22.8  45.0 us    aten::addmm", lines)

    def test_a_table_fits_the_terminal_and_keeps_the_biggest_rows(self):
        events = [kineto.op(f"op{i}", 100 * i, i) for i in range(1, 60)]
        self.write("b.json", kineto.trace(events + [kineto.kernel(KERNEL, 1, 0, 500)]))
        lines = self.on_terminal("op", "b.json", COLUMNS)
        self.assertLessEqual(len(lines), 23)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertTrue(lines[3].endswith("  elementwise_kernel<4, AddFunctor<flo..."))
        self.assertTrue(lines[4].endswith(" op59"))
        self.assertEqual(lines[-1], "... 42 more rows (| less shows all)")
        self.assertTrue(self.on_terminal("op", "b.json", COLUMNS, "--reverse")[3].endswith(" op1"))
        self.assertIn(KERNEL, self.opscope("op", "b.json").stdout)

    def test_a_narrow_table_names_the_columns_that_it_drops(self):
        lines = self.on_terminal("op", "a.json", "--select=micros,bytes", columns=64)
        self.assertEqual(lines[-1], "... no room for bytes (| less shows all)")

    def test_op_types_unfold_into_details(self):
        for detail, name, micros in (
            ("nodes", "Linear_0/aten::linear", 41),
            ("shapes", "0:8|1:4x16|2:16x8", 41),
            ("kernels", "gemm", 25),
        ):
            args = "op", "a.json", "--op_detail=" + detail, "--show_name_regexes=aten::addmm"
            rows = [(row["name"], row["micros"]) for row in self.table(*args)[1:]]
            self.assertEqual(rows, [("aten::addmm", 41), (name, micros)])

    def test_options_take_any_spelling_and_place(self):
        wanted = self.table("op", "a.json", "--max_depth=2")
        self.assertEqual(len(wanted), 3)
        self.assertEqual(self.table("--max-depth", "2", "op", "a.json"), wanted)
        self.assertEqual(self.table("op", "-max_depth", "2", "a.json"), wanted)

    def test_wrong_usage_says_what_would_be_right(self):
        for args, said in (
            (["op", "a.json", "--selcet=bytes"], "did you mean select?"),
            (["scpoe", "a.json"], "did you mean scope?"),
            (["op", "a.json", "--step=7"], "there is no step 7; the steps are: 1, 2"),
            (["op", "a.json", "--step"], "--step needs a value"),
            (["op", "a.json", "--min_micros=fast"], "such as 5ms"),
            (["op", "a.json", "--show_name_regexes=*mm*"], "as in .*conv.*"),
            (["op", "a.json", "--output=xml"], "csv, json"),
            (["info", "a.json", "--output=csv"], "table or json"),
            (["diff", "a.json"], "OLD NEW"),
            (["op"], "no input"),
        ):
            with self.subTest(args):
                self.assertIn(said, self.refused(*args, status=2))
        self.assertEqual(self.refused("b.json"), "opscope: b.json: No such file or directory\n")

    def test_a_commands_name_alone_opens_a_file_of_that_name(self):
        for name in "op", "capture", "help":
            self.write(name, kineto.trace(kineto.training()))
        self.assertIn("op: kineto", self.opscope("op", "--select=micros").stdout)
        self.assertIn("capture: kineto", self.opscope("capture").stdout)
        self.assertIn("a.json: op view", self.opscope("op", "a.json").stdout)
        self.assertIn("HOST:PORT", self.refused("capture", "--duration_ms=5", status=2))
        self.assertIn("Usage:", self.opscope("help").stdout)

    def test_an_empty_table_says_why(self):
        self.assertIn("no dataflow edges", self.opscope("graph", "a.json").stderr)
        said = self.opscope("op", "a.json", "--min_micros=1s").stderr
        self.assertIn("hidden by min_micros", said)

    def test_help_fits_a_screen(self):
        lines = self.opscope("--help").stdout.splitlines()
        self.assertLess(len(lines), 24)
        lines += self.opscope("help").stdout.splitlines()
        self.assertLessEqual(max(map(len, lines)), 80)

    def test_a_commands_help_has_its_options_alone(self):
        for command, has, lacks in (
            ("run", "--skip=N", "--duration_ms"),
            ("capture", "--duration_ms", "--select"),
            ("op", "--select", "--logdir"),
            ("advise", "--base_step", "--select"),
        ):
            shown = self.opscope(command, "--help").stdout
            self.assertIn(f"Usage: opscope {command} ", shown)
            self.assertEqual((has in shown, lacks in shown), (True, False), command)

    def test_a_closed_pipe_is_quiet(self):
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run(
            [OPSCOPE, "op", "--demo=tfprof"], stdout=writing, stderr=subprocess.PIPE
        )
        os.close(writing)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))

    def test_patterns_with_leading_options_and_comments(self):
        names = "größe", "mm", "mm2"
        self.write("t.json", kineto.trace([kineto.op(n, 9 * i, 5) for i, n in enumerate(names)]))
        for pattern, wanted in (
            (r"(*UCP)[^m]\w+", ["größe"]),
            (r"(*NO_JIT)(*UCP).*\d.*", ["mm2"]),
            ("(?x) m m # the product", ["mm"]),
            (r"\Qmm", ["mm"]),
            ("(*F)|mm", ["mm"]),
        ):
            rows = self.rows("op", "t.json", "--show_name_regexes=" + pattern)
            self.assertEqual(list(rows)[1:], wanted, pattern)


class Typing(Case):
    def test_a_script_is_utf8_with_either_line_end(self):
        script = "set -max_depth 1\nop\n"
        windows = "\ufeff" + script.replace("\n", "\r\n")
        plain = self.opscope("shell", "--demo=tfprof", stdin=script).stdout
        self.assertEqual(self.opscope("shell", "--demo=tfprof", stdin=windows).stdout, plain)
        self.assertIn(
            "is not text", self.refused("shell", "--demo=tfprof", stdin=script.encode("utf-16"))
        )

    def test_a_live_pattern_may_hold_a_repeat(self):
        rows = self.rows("op", "--demo=tfprof", "--show_name_regexes=~^[a-z]{3,4}v2$,^relu$")
        self.assertEqual(set(rows), {"_TFProfRoot", "TopKV2", "AddV2", "Relu"})


if __name__ == "__main__":
    main()
