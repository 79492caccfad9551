"""Profiles with exact lines and their sources, and PyTorch's execution trace."""

import gzip
import json

from driver import ScreenCase
from fixtures import kineto
from fixtures.exact_lines import NODES, execution_trace, lines, node, ops
from fixtures.kineto import frame
from harness import SOURCE, main


class ExactLines(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("a.json", lines())

    def test_backward_ops_move_to_their_line_and_modules_are_no_rows(self):
        rows = self.table("code", "a.json", "--select=micros", "--order_by=name")
        self.assertCountEqual(
            [(row["depth"], row["name"], row["micros"]) for row in rows[1:]],
            [
                (1, "é.py:10:<module>", 5),
                (2, "é.py:4:forward", 25),
                (2, "é.py:6:forward", 20),
                (3, "(gradients)", 30),
                (1, "é.py:11:<module>", 20),
            ],
        )
        self.assertIn("Linear_0/aten::mm", self.rows("scope", "a.json"))

    def test_the_summary_names_the_lines(self):
        self.write("b.json", {**lines(), "distributedInfo": {"rank": 1}})
        self.assertIn(
            "The lines that cost most:\n"
            "   50.0 us  50.0%  é.py:6   b = second(a)\n"
            "   25.0 us  25.0%  é.py:4   a = first(x)\n",
            self.opscope("a.json").stdout,
        )
        self.assertIn("50.0%  é.py:6   b = second(a)", self.opscope("a.json", "b.json").stdout)

    def test_the_explorer_opens_on_the_line_with_its_function_listed(self):
        first, above = self.screen(["a.json"]), self.screen(["a.json"], "gj")
        listing = [line.rstrip() for line in first.splitlines()]
        at = listing.index("              3   def forward(x):")
        self.assertEqual(
            listing[at + 1 : at + 5],
            [
                "  25.0 us     4       a = first(x)",
                "              5       # wide",
                "  50.0 us     6●▶     b = second(a)",
                "              7       return b",
            ],
        )
        self.assertNotIn("for x in data", first)
        self.assertIn("  80.0 us    10●▶     y = forward(x)", above)
        self.assertIn("  20.0 us    11       y.backward()", above)

    def test_a_line_far_down_its_function_is_in_sight(self):
        text = "def f():\n" + "    pass\n" * 50 + "    slow()\n"
        trace = kineto.trace([frame("f.py(52): f", 0, 9), frame("f.py(900): f", 9, 1)])
        self.write("b.json", {**trace, "opscopeSources": {"f.py": text}})
        self.assertIn("52●▶     slow()", self.screen(["b.json"]))
        self.assertIn("f.py:900 in f", self.screen(["b.json"], "j"))

    def test_the_demo_fills_every_view_and_names_no_machine(self):
        for view in "scope", "code", "graph", "op":
            self.assertIn("aten::sort" if view != "code" else ".py", str(self.rows(view, "--demo")))
        self.assertRegex(self.screen(["--demo"]), r"●▶ +ranked = ")
        for path in (SOURCE / "src/demo/torch").glob("*.gz"):
            self.assertNotRegex(gzip.decompress(path.read_bytes()), rb'"/\w|host_name')


class ExecutionTrace(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("run/a.json", ops())
        self.write("run/flow.json", execution_trace())

    def test_the_graph_follows_tensors_and_writes_in_place(self):
        rows = self.table("graph", "run", "--select=micros,output_bytes", "--step=1")
        self.assertEqual(
            [(row["depth"], row["name"], row["micros"], row["output_bytes"]) for row in rows[1:]],
            [
                (1, "aten::cat", 5, 24),
                (2, "aten::_foreach_add_", 5, 0),
                (3, "aten::view", 5, 24),
                (4, "aten::relu#2", 5, 24),
                (5, "aten::relu", 5, 24),
                (6, "aten::ones", 5, 24),
            ],
        )
        self.assertEqual(self.table("graph", "run", "--select=micros,output_bytes"), rows)
        self.assertEqual(self.rows("op", "run"), self.rows("op", "run/a.json"))

    def test_details_has_inputs_consumers_and_the_output_shape(self):
        shown = self.screen(["run/flow.json", "run/a.json"], "3/view\\r", size="160 40")
        for fact in "shape     2x3", "inputs    aten::relu#2", "consumers aten::_foreach_add_":
            self.assertIn(fact, shown)

    def test_each_goes_with_the_trace_of_its_process(self):
        self.write("run/a.json", ops(rank=0))
        self.write("run/b.json", ops(pid=10, rank=1))
        self.write("run/a_flow.json", execution_trace(NODES[:3], pid=10))
        for rank, outputs in (0, 120), (1, 48):
            args = "graph", "run", f"--rank={rank}", "--step=1", "--select=output_bytes"
            self.assertEqual(self.table(*args)[0]["total_output_bytes"], outputs)

    def test_one_that_is_alone_cut_short_or_of_another_run(self):
        self.assertIn("holds no times", self.refused("run/flow.json"))
        self.write("run/flow.json", json.dumps(execution_trace())[:-200])
        self.assertIn("cut short", self.opscope("graph", "run").stderr)
        self.write("run/flow.json", execution_trace([node(1, "aten::other", [], [])]))
        self.assertIn("of another run", self.opscope("op", "run").stderr)


if __name__ == "__main__":
    main()
