"""opscope.py without TensorFlow, on serialized messages."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from unittest import mock

from fixtures import kineto
from fixtures.wire import field
from harness import OPSCOPE, ROOT, SOURCE, Case, main

MODULE = SOURCE / "src/python/opscope.py"
sys.path.insert(0, str(MODULE.parent))
import opscope  # noqa: E402


def node(name, op, *inputs, shape=()):
    dims = field(7, *(field(2, field(1, size)) for size in shape))
    attribute = field(5, field(1, "shape"), field(2, dims)) if shape else b""
    return field(1, field(1, name), field(2, op), *(field(3, i) for i in inputs), attribute)


def entry(name, flops=0, kind="", line=1):
    trace = field(4, field(1, field(1, "net.py"), field(2, line), field(3, "build")))
    return field(1, field(1, name), field(2, flops), field(3, kind) if kind else b"", trace)


def run(micros):
    records = [
        field(2, field(1, name), field(2, 1000), field(4, time), field(6, field(2, 64)))
        for name, time in micros.items()
    ]
    return field(1, field(1, field(1, "/job:a/replica:0/task:0/device:CPU:0"), *records))


GRAPH = (
    node("dense/kernel", "VariableV2", shape=(4, 8))
    + node("dense/MatMul", "MatMul", "dense/kernel")
    + node("a,b", "Relu", "dense/MatMul")
)
LOG = (
    entry("dense/kernel", kind="_trainable_variables")
    + entry("dense/MatMul", flops=640, line=2)
    + entry("a,b", line=3)
)
TIMES = {**opscope.PRINT_ALL_TIMING_MEMORY, "output": "none", "order_by": "micros"}


class Module(Case):
    def setUp(self):
        super().setUp()
        self.printed = io.StringIO()
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(contextlib.redirect_stdout(self.printed))
        stack.enter_context(mock.patch.dict(os.environ, self.env, OPSCOPE=OPSCOPE))
        self.profiler = opscope.Profiler(GRAPH, LOG)
        self.profiler.add_step(200, run({"dense/MatMul": 500, "a,b": 30}))
        self.profiler.add_step(50, run({"dense/MatMul": 300, "a,b": 10}))

    def test_parameters_by_default(self):
        root = opscope.profile(self.folder / self.write("graph.pb", GRAPH), op_log=LOG)
        rows = [(row.name, row.parameters, row.total_parameters) for row in root.walk()]
        self.assertEqual(rows, [(ROOT, 0, 32), ("dense", 0, 32), ("dense/kernel", 32, 32)])
        self.assertIn("dense/kernel (4x8, 32/32 params)", self.printed.getvalue())
        self.assertNotIn("tensorflow", sys.modules)

    def test_messages_and_presets(self):
        graph = mock.Mock(spec=["SerializeToString"], **{"SerializeToString.return_value": GRAPH})
        root = opscope.profile(graph, None, LOG, "op", opscope.FLOAT_OPS_OPTIONS)
        self.assertEqual((root.total_float_ops, root.children[0].name), (640, "MatMul"))

    def test_steps_keep_their_numbers(self):
        for step, micros in ((50, 310), (200, 530), (-1, 420)):
            root = self.profiler.profile_name_scope({**TIMES, "step": step})
            self.assertEqual((root.total_exec_micros, root.total_requested_bytes), (micros, 128))
        self.assertEqual(self.printed.getvalue(), "")
        with self.assertRaisesRegex(opscope.Error, r"the steps are \[50, 200\]"):
            self.profiler.profile_name_scope({**TIMES, "step": 0})

    def test_runs_with_one_number_are_one_step(self):
        self.profiler.add_step(50, run({"dense/MatMul": 100}))
        root = self.profiler.profile_operations({**TIMES, "step": 50})
        self.assertEqual((root.children[0].exec_micros, root.children[0].run_count), (400, 2))

    def test_graph_and_code(self):
        graph = self.profiler.profile_graph(TIMES)
        self.assertEqual([row.name for row in graph.walk()], [ROOT, "a,b", "dense/MatMul"])
        self.assertEqual(graph.children[0].devices, ["/job:a/replica:0/task:0/device:cpu:0"])
        code = self.profiler.profile_python(TIMES)
        rows = [(row.name, row.exec_micros) for row in code.children]
        self.assertEqual(rows, [("net.py:2:build", 400), ("net.py:3:build", 20)])

    def test_ops_form_a_chain_whose_totals_count_hidden_ops(self):
        (first,) = self.profiler.profile_operations(TIMES).children
        (second,) = first.children
        self.assertEqual((first.exec_micros, first.total_exec_micros), (400, 420))
        self.assertEqual((second.name, second.children), ("Relu", []))
        for displayed_only, total in ((False, 420), (True, 400)):
            hiding = {"hide_name_regexes": ["Relu"], "account_displayed_op_only": displayed_only}
            (first,) = self.profiler.profile_operations({**TIMES, **hiding}).children
            self.assertEqual(first.total_exec_micros, total)

    def test_commas_in_a_regex(self):
        for regex in ("a,b", r"a\,b", "a[,]b"):
            root = self.profiler.profile_name_scope({**TIMES, "show_name_regexes": [regex]})
            self.assertEqual([row.name for row in root.children], ["a,b"])
        for regexes, names in (["[a,b]{2,3}"], ["a,b"]), (["[a,b]{1,2}", "A{1,},B"], []):
            root = self.profiler.profile_name_scope({**TIMES, "show_name_regexes": regexes})
            self.assertEqual([row.name for row in root.children], names)

    def test_shapes_and_graph_nodes(self):
        every = dict(TIMES, min_bytes=0, min_micros=0)
        nodes = {row.name: row for row in self.profiler.profile_name_scope(every).walk()}
        self.assertEqual([dim.size for dim in nodes["dense/kernel"].shapes[0].dim], [4, 8])
        self.assertEqual(nodes["dense/kernel"].tensor_value.value_double, [])
        for view in self.profiler.profile_operations, self.profiler.profile_python:
            found = [
                (n.name, n.total_exec_micros) for r in view(TIMES).walk() for n in r.graph_nodes
            ]
            self.assertEqual(found, [("dense/MatMul", 400), ("a,b", 20)])

    def test_rows_and_findings(self):
        events = [kineto.op("-7", 0, 2.5), kineto.op("aten::sort", 3, 9000)]
        path = self.folder / self.write("a.json", kineto.trace(events))
        rows = opscope.rows(path, select=["micros", "device"], order_by="name")
        self.assertEqual(
            [(row["name"], row["depth"], row["micros"], row["device"]) for row in rows[1:]],
            [("-7", 1, 2.5, "cpu"), ("aten::sort", 1, 9000, "cpu")],
        )
        self.assertEqual([row["step"] for row in opscope.rows(self.profiler, "steps")], [0, 1])
        self.assertIn("aten::sort", opscope.findings([path])[0]["message"])
        halved = opscope.rows(path, what_if=["aten::sort=0.5", "-7=0"])
        self.assertEqual(halved[0]["total_micros"], 4500)
        with self.assertRaisesRegex(opscope.Error, "no step 9"):
            opscope.rows(path, step=9)

    def test_a_deep_graph(self):
        graph = b"".join(node(f"n{i}", "Neg", f"n{i + 1}") for i in range(5000))
        root = opscope.profile(graph, cmd="graph", options=dict(TIMES, min_bytes=0, min_micros=0))
        self.assertEqual(sum(1 for _ in root.walk()), 5001)

    def test_files(self):
        self.profiler.profile_name_scope({**TIMES, "output": f"file:outfile={self.folder}/text"})
        self.assertIn("dense/MatMul (", (self.folder / "text").read_text())
        self.profiler.profile_graph({**TIMES, "output": f"timeline:outfile={self.folder}/t"})
        for step, micros in ((50, 300), (200, 500)):
            events = json.loads((self.folder / f"t_{step}").read_text())["traceEvents"]
            self.assertEqual([e["dur"] for e in events if e["name"] == "dense/MatMul"], [micros])
        opscope.write_op_log(GRAPH, self.folder, LOG)
        self.assertEqual((self.folder / "tfprof_log").read_bytes(), LOG)

    def test_advice(self):
        reports = self.profiler.advise(opscope.ALL_ADVICE).checkers["ExpensiveOperationChecker"]
        self.assertRegex(reports.reports[0], "^top 1 operation type: MatMul.*\ntop 2 .*Relu")
        self.assertRegex(reports.reports[1], "^top 1 graph node: dense/MatMul, cpu: 400us")
        advice = opscope.advise(GRAPH, run({"a,b": 1}), {"OperationChecker": {}})
        self.assertEqual(list(advice.checkers), ["OperationChecker"])

    def test_explore_off_a_terminal(self):
        event = {"ph": "X", "name": "aten::mm", "cat": "cpu_op", "pid": 1, "tid": 1, "ts": 0}
        path = self.folder / self.write("trace.json", {"traceEvents": [{**event, "dur": 5}]})
        torch = mock.Mock(export_chrome_trace=lambda to: shutil.copy(path, to))
        for source, shown in ((path, "aten::mm"), (torch, "aten::mm"), (self.profiler, "2 steps")):
            self.printed.truncate(0)
            opscope.explore(source)
            self.assertIn(shown, self.printed.getvalue())

    def test_errors(self):
        with self.assertRaisesRegex(opscope.Error, "max_dept"):
            self.profiler.profile_graph({"max_dept": 1})
        with self.assertRaisesRegex(opscope.Error, "nothing to profile"):
            opscope.profile()
        with self.assertRaisesRegex(opscope.Error, "No such file"):
            opscope.explore(self.folder / "absent")
        with self.assertRaisesRegex(ValueError, "cmd is"):
            opscope.profile(GRAPH, cmd="shell")
        os.environ["OPSCOPE"] = str(self.folder / "absent")
        with self.assertRaisesRegex(opscope.Error, "cannot find the program"):
            opscope.profile(GRAPH)

    def test_it_finds_the_program_under_its_prefix(self):
        module = self.write("lib/python3.9/site-packages/opscope.py", MODULE.read_bytes())
        (self.folder / "bin").mkdir()
        (self.folder / "bin/opscope").symlink_to(OPSCOPE)
        script = f"import opscope; opscope.profile({GRAPH!r}, op_log={LOG!r})"
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=(self.folder / module).parent, env={"PATH": ""}
        )
        self.assertIn(b"32/32 params", printed)


if __name__ == "__main__":
    main()
