"""The Cloud TPU profiler's files."""

import json

import harness
from fixtures import recordings, tpu, xspace
from fixtures.wire import field

SCOPES = {
    "convolution": 100,
    "convolution/convolution.1": 500,
    "loop fusion/fusion.2": 300,
    "IDLE": 100,
}
RUNS = [("convolution.1", 0, 50), ("fusion.2", 60, 30)]
TRACE = tpu.trace(
    {"XLA Ops": RUNS, "TensorFlow Ops": [("net/Conv2D", 0, 50)], "Steps": [("3", 0, 95)]}
)
GRAPH = tpu.graph(
    {"x": ["Parameter"], "convolution.1": ["Conv", "x"], "fusion.2": ["Fusion", "convolution.1:0"]}
)


class OpProfile(recordings.Case):
    def test_the_hierarchy_counts_once(self):
        profile = {"byProgramStructure": tpu.op_tree(7), "byCategory": tpu.op_tree()}
        self.assertEqual(self.figures("scope", profile), SCOPES)
        self.assertEqual(
            self.figures("op", profile, "total_micros"),
            {"convolution": 600, "loop fusion": 300, "fusion": 300, "IDLE": 100},
        )
        self.assertEqual(self.info(profile)["format"], "op_profile")
        self.assertEqual((self.steps(profile), self.busy(profile)), ({0: 1000}, {"tpu:0": 900}))

    def test_utilization(self):
        figures = self.figures("scope", {"by_category": tpu.op_tree()}, "total_utilization")
        self.assertAlmostEqual(figures["convolution"] / figures["loop fusion"], 5)

    def test_fractions_are_scaled_to_a_second(self):
        profile = {"byCategory": tpu.op_tree(0)}
        self.assertEqual(
            self.figures("scope", profile), {name: 1000 * t for name, t in SCOPES.items()}
        )
        self.assertIn("one second", self.warnings(profile))

    def test_what_the_children_leave_of_the_root_is_a_row(self):
        profile = {"byCategory": tpu.node("root", 1, 0, [tpu.node("a", 0.75)], micros=8)}
        self.assertEqual(self.figures("scope", profile), {"a": 6, "(other)": 2})

    def test_damage(self):
        text = json.dumps({"byCategory": tpu.op_tree()})
        self.assertIn("cut short", self.warnings(text[:-20]))
        self.assertIn("nothing was recorded", self.refusal({"byCategory": {"name": "x"}}))
        self.assertIn("limit of 200", self.refusal('{"byCategory": ' + '{"children": [' * 9999))


class Trace(recordings.Case):
    def test_lines_that_repeat_are_not_counted(self):
        self.assertEqual(self.figures("op", TRACE), {"convolution": 50, "fusion": 30})
        self.assertEqual((self.info(TRACE)["format"], self.steps(TRACE)), ("tpu_trace", {3: 95}))

    def test_free_names(self):
        content = tpu.trace({"Tensor Core": RUNS + [("instant", 5, 0)]}, device="TPU Core 2")
        self.assertEqual(self.busy(content), {"tpu:2": 80})

    def test_a_cut_trace_keeps_its_whole_events(self):
        content = tpu.trace({"XLA Ops": RUNS})[:-1]
        self.assertEqual(self.figures("op", content), {"convolution": 50})
        self.assertIn("cut short", self.warnings(content))


class Response(recordings.Case):
    def test_no_time_counts_twice(self):
        content = tpu.response(GRAPH, TRACE, tpu.op_tree(), tpu.metadata({"fusion.2": 4}))
        framed = b"\0" + len(content).to_bytes(4, "big") + content
        for form in content, framed:
            self.assertEqual(self.info(form)["format"], "tpu_response")
            self.assertEqual(self.figures("scope", form), SCOPES)
            self.assertEqual(
                self.figures("graph", form, "total_micros"), {"fusion.2": 800, "convolution.1": 500}
            )

    def test_each_part_serves_when_better_ones_are_absent(self):
        times = tpu.metadata({"fusion.2": 4})
        with_trace = tpu.response(GRAPH, TRACE, metadata=times)
        self.assertEqual(self.figures("graph", with_trace), {"fusion.2": 30, "convolution.1": 50})
        self.assertEqual(self.figures("op", tpu.response(GRAPH, metadata=times)), {"Fusion": 4})
        self.assertEqual(self.figures("scope", tpu.response(tree=tpu.op_tree())), SCOPES)

    def test_an_xspace_stands_alone(self):
        space = xspace.host([xspace.event("a:Add", 0, 9)])
        self.assertEqual(self.figures("op", tpu.response(trace=TRACE, xspace=space)), {"Add": 9})
        self.assertEqual(self.figures("op", tpu.response(xspace=space + space)[:-3]), {"Add": 9})

    def test_damage(self):
        content = tpu.response(GRAPH, TRACE, tpu.op_tree())[:-5]
        self.assertEqual(self.figures("op", content), {"convolution": 50, "fusion": 30})
        self.assertIn("cut short", self.warnings(content))
        self.assertIn("nothing was recorded", self.refusal(field(7, 1)))
        deep = b""
        for _ in range(2000):
            deep = field(1, "n") + field(3, deep)
        self.assertIn(
            "op profile is damaged",
            self.warnings(tpu.response(trace=TRACE) + field(4, field(1, deep))),
        )


if __name__ == "__main__":
    harness.main()
