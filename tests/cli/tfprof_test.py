"""tfprof's text reports, shell and advice, with the figures that tfprof gets wrong."""

import harness
from fixtures import tf_files as tf

CPU, GPU = tf.CPU.lower(), tf.GPU.lower()


class Model(harness.Case):
    def setUp(self):
        super().setUp()
        self.flags = tf.write_model(self)

    def report(self, view, *options, flags=None):
        """The lines from the legend on."""
        text = self.opscope(view, *(flags or self.flags), *options).stdout
        self.assertTrue(text.startswith("\nDoc:\n"))
        return text.split("\n\nProfile:\nnode name | ")[1].splitlines()


class Reports(Model):
    def test_scope(self):
        self.assertEqual(
            self.report("scope", "--select=micros,params", "--start_name_regexes=fc|x"),
            [
                "# parameters | total execution time | accelerator execution time"
                " | cpu execution time",
                "_TFProfRoot (--/1.20k params, --/6.21ms, --/3.50ms, --/2.71ms)",
                "  fc (0/1.20k params, 0us/3.60ms, 0us/3.50ms, 0us/101us)",
                "    fc/MatMul (0/0 params, 3.60ms/3.60ms, 3.50ms/3.50ms, 100us/100us)",
                "    fc/w (4x300, 1.20k/1.20k params, 1us/1us, 0us/0us, 1us/1us)",
                "  x (8x4, 0/0 params, 5us/5us, 0us/0us, 5us/5us)",
            ],
        )

    def test_graph_uses_the_slot(self):
        select = "--select=input_shapes,occurrence,op_types,device"
        self.assertEqual(
            self.report("graph", select, "--max_depth=4", "--step=0")[1:],
            [
                "_TFProfRoot (_TFGraphParent, --/5|--/6, )",
                f"  {tf.GRADIENT} ({GPU}, {GPU}|MatMul, 1/5|1/6, 0:1)",
                f"    loss ({CPU}, {CPU}|Sum, 1/4|1/5, 0:8x200|1:4x300)",
                "      split (Split, 0/3|1/4, 0:8x300)",
            ],
        )

    def test_code(self):
        self.assertEqual(
            self.report("code", "--select=float_ops,bytes", "--step=0"),
            [
                "requested bytes | # float_ops",
                "_TFProfRoot (--/14.40KB, --/40.00k flops)",
                "  train.py:10:main (0B/14.40KB, 0/20.80k flops)",
                "    net.py:3:dense (4.80KB/4.80KB, 0/0 flops)",
                "    net.py:4:dense (9.60KB/9.60KB, 19.20k/19.20k flops)",
                "    net.py:9:a_rather_long_fun... (0B/0B, 1.60k/1.60k flops)",
                "  train.py:10:main (gradient) (0B/0B, 0/19.20k flops)",
                "    net.py:4:dense (gradient) (0B/0B, 19.20k/19.20k flops)",
            ],
        )

    def test_op_shows_one_more_row(self):
        options = "--select=cpu_micros,occurrence", "--order_by=cpu_micros", "--max_depth=1"
        self.assertEqual(
            self.report("op", *options),
            [
                "cpu execution time | op occurrence (run|defined)",
                "MatMul".ljust(25) + "2.10ms (100.00%, 77.61%)".rjust(30) + ",        2|2",
                "Sum".ljust(25) + "600us (22.39%, 22.17%)".rjust(30) + ",        0|1",
            ],
        )
        recounted = self.report("op", *options, "--account_displayed_op_only")
        self.assertIn("(22.22%, 22.22%)", recounted[2])

    def test_op_input_shapes(self):
        self.assertEqual(
            self.report("op", "--select=input_shapes", "--account_type_regexes=MatMul")[2:],
            [
                "",
                "input_type: 0:1\t(run*1|defined*1)\texec_time: 2.00ms",
                "input_type: 0:8x4,\t1:4x300\t(run*1|defined*1)\texec_time: 3.60ms",
                "",
            ],
        )

    def test_recount_counts_the_root(self):
        options = "--select=occurrence", "--show_name_regexes=fc/.*", "--account_displayed_op_only"
        self.assertEqual(self.report("scope", *options)[1], "_TFProfRoot (--/2|--/3)")

    def test_the_unit_is_chosen_first(self):
        sizes = {"a": 999, "b": 999999, "c": 10**6, "d": 5 * 10**12}
        self.write("g", b"".join(tf.node(n, "Variable", sizes=[s]) for n, s in sizes.items()))
        rows = self.report("scope", "--select=params", flags=["--graph_path=g"])[2:]
        shown = [row.split("/")[1].split()[0] for row in rows]
        self.assertEqual(shown, ["999", "1000.00k", "1.00m", "5000.00b"])

    def test_a_trace(self):
        event = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "dur": 750.3}
        self.write("t.json", {"traceEvents": [dict(event, ts=0), dict(event, ts=900)]})
        options = "--select=cpu_micros,run_count", "--output=tfprof"
        rows = self.report("op", *options, flags=["t.json"])
        self.assertEqual(rows[0], "cpu execution time | run count")
        self.assertRegex(rows[1], r"^aten::mm +1.50ms \(100.00%, 100.00%\), +2 ")


class Corrections(Model):
    def test_a_node_counts_once(self):
        rows = self.report("op", "--select=float_ops", "--account_type_regexes=MatMul,.*gpu.*")
        self.assertIn("38.40k float_ops", rows[1])

    def test_minimums_are_of_an_ops_own_figure(self):
        rows = self.report("op", "--min_micros=500")[1:]
        self.assertEqual([row.split()[0] for row in rows], ["MatMul", "Sum"])

    def test_a_row_of_no_bytes_has_its_rest(self):
        self.assertIn("0B (33.33%, 0.00%)", self.report("op", "--select=bytes")[2])

    def test_an_unaccounted_parent_adds_nothing(self):
        self.write("g", tf.node("v", "Variable", sizes=[9]) + tf.node("v/read", "Identity"))
        options = "--select=params", "--account_type_regexes=Identity"
        self.assertEqual(
            self.report("scope", *options, flags=["--graph_path=g"])[1:3],
            ["_TFProfRoot (--/0 params)", "  v (9, --/0 params)"],
        )

    def test_a_cycle_is_shown(self):
        self.write("g", tf.node("a", "Merge", ["b"]) + tf.node("b", "Next", ["a", "absent"]))
        rows = self.report("graph", "--select=", flags=["--graph_path=g"])
        self.assertEqual(rows[1:], ["_TFProfRoot ()", "  a ()", "    b ()"])

    def test_the_root_alone(self):
        for option in "--max_depth=0", "--trim_name_regexes=_TFProfRoot":
            self.assertEqual(self.report("code", "--select=", option)[1:], ["_TFProfRoot ()"])


class Shell(Model):
    def shell(self, script):
        return self.opscope("shell", *self.flags, stdin=script)

    def test_only_set_keeps_options(self):
        script = "set -max_depth 3 -select params,bytes\nop -min_bytes 5 -output none\n \n"
        done = self.shell(script)
        settings = dict(line.partition(" ")[::2] for line in done.stdout.splitlines())
        self.assertEqual(
            [settings[name].strip() for name in ("-max_depth", "-min_bytes", "-select", "-output")],
            ["3", "0", "bytes,params", "stdout:"],
        )

    def test_a_bad_line_has_no_effect(self):
        done = self.shell("set -max_depth 1 -order_by depth\nscope -select params\n")
        self.assertIn("micros", done.stderr)
        self.assertIn("fc/w (4x300", done.stdout)

    def test_refusals_say_what_is_valid(self):
        for line, expected in [
            ("scope -step 7", "0.*1"),
            ("scope -show_name_regexes (", "parenthes"),
            ("scope -depth 1", "max_depth"),
            ("op -output timeline:outfile=t", "scope"),
            ("scope -output pprof:outfile=p", "code view"),
            ("code -select bytes,micros -output pprof:outfile=p", "one metric"),
        ]:
            with self.subTest(line):
                done = self.shell(line + "\n")
                self.assertRegex(done.stderr, expected)
                self.assertEqual((done.stdout, list(self.folder.glob("[pt]*"))), ("", []))


class Advice(Model):
    def test_the_three_checkers(self):
        parts = self.opscope("advise", *self.flags).stdout.split("\n\n")
        self.assertEqual(
            parts[0], f"\nAcceleratorUtilizationChecker:\ndevice: {GPU} low utilization: 0.40"
        )
        self.assertRegex(parts[1], "^OperationChecker:\n.*NHWC.*$")
        self.assertEqual(
            parts[2].splitlines()[1:],
            [
                "top 1 operation type: MatMul, cpu: 2.10ms, accelerator: 3.50ms,"
                " total: 5.60ms (90.24%)",
                "top 2 operation type: Sum, cpu: 600us, accelerator: 0us, total: 600us (9.67%)",
                "top 3 operation type: Placeholder, cpu: 5us, accelerator: 0us, total: 5us (0.08%)",
                "top 1 graph node: fc/MatMul, cpu: 100us, accelerator: 3.50ms, total: 3.60ms",
                f"top 2 graph node: {tf.GRADIENT}, cpu: 2.00ms, accelerator: 0us, total: 2.00ms",
                "top 3 graph node: loss, cpu: 600us, accelerator: 0us, total: 600us",
                "train.py:10:main, cpu: 701us, accelerator: 3.50ms, total: 4.20ms",
                "  net.py:4:dense, cpu: 100us, accelerator: 3.50ms, total: 3.60ms",
                "train.py:10:main (gradient), cpu: 2.00ms, accelerator: 0us, total: 2.00ms",
            ],
        )

    def test_any_fused_batch_norm_will_do(self):
        for op, advised in ("Mul", True), ("FusedBatchNormV3", False):
            self.write("g", tf.node("BatchNorm/op", op))
            text = self.opscope("advise", "--graph_path=g").stdout
            self.assertEqual("FusedBatchNorm" in text, advised)


if __name__ == "__main__":
    harness.main()
