"""The module's figures against tf.compat.v1.profiler's, on a live graph over several steps.

The model and the options steer clear of the figures that tfprof gets wrong, except where a test
names the correction and works out the right figure from tfprof's own.
"""

import json
import tempfile
import unittest
from pathlib import Path

import numpy as np
import opscope
import tensorflow.compat.v1 as tf

Builder = tf.profiler.ProfileOptionBuilder
STEPS = (10, 20, 30)
TIMES = ("exec_micros", "accelerator_exec_micros", "cpu_exec_micros")
BYTES = ("requested_bytes", "peak_bytes", "residual_bytes", "output_bytes")
FIELDS = (*TIMES, *BYTES, "float_ops", "parameters", "run_count")
VIEWS = ("profile_name_scope", "profile_graph", "profile_python", "profile_operations")


def dense(x, units, name):
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [x.shape[-1], units])
        return tf.nn.relu(tf.matmul(x, kernel) + tf.get_variable("bias", [units]))


def setUpModule():
    global graph, runs
    tf.disable_v2_behavior()
    graph, runs = tf.Graph(), []
    with graph.as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 128], name="x")
        loss = tf.reduce_mean(dense(dense(x, 256, "hidden"), 16, "head"))
        update = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
        session.run(tf.global_variables_initializer())
        trace = tf.RunOptions(trace_level=tf.RunOptions.SOFTWARE_TRACE)
        for _ in STEPS:
            runs.append(tf.RunMetadata())
            session.run(update, {x: np.ones([64, 128])}, trace, runs[-1])


def without_double_count(run):
    """A correction: tfprof adds temporary bytes that the allocator's total already includes."""
    run = tf.RunMetadata.FromString(run.SerializeToString())
    for device in run.step_stats.dev_stats:
        for node in device.node_stats:
            if node.memory_stats.temp_memory_size <= sum(used.total_bytes for used in node.memory):
                node.memory_stats.temp_memory_size = 0
    return run


def figures(root):
    """Each row's depth, name and figures, in order."""
    fields = [prefix + name for name in FIELDS for prefix in ("", "total_")]
    rows, pending = [], [(0, root)]
    while pending:
        depth, node = pending.pop()
        rows.append((depth, node.name, {f: getattr(node, f) for f in fields if hasattr(node, f)}))
        pending += [(depth + 1, child) for child in reversed(node.children)]
    return rows


def options(**changes):
    return {**Builder().with_empty_output().build(), **changes}


def quiet(chosen):
    return {**chosen, "output": "none"}


class AgainstTfprof(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.ours, cls.theirs = opscope.Profiler(graph), tf.profiler.Profiler(graph)
        for step, run in zip(STEPS, runs):
            cls.ours.add_step(step, run)
            cls.theirs.add_step(step, without_double_count(run))

    def check(self, ours, theirs):
        ours, theirs = figures(ours), figures(theirs)
        self.assertGreater(len(theirs), 1)
        self.assertEqual([row[:2] for row in ours], [row[:2] for row in theirs])
        for (_, name, our), (_, _, their) in zip(ours, theirs):
            self.assertEqual({field: our[field] for field in their}, their, name)

    def compare(self, view, chosen):
        with self.subTest(view, options=chosen):
            self.check(getattr(self.ours, view)(chosen), getattr(self.theirs, view)(chosen))

    def test_every_view_of_every_step(self):
        for view in VIEWS:
            for step in (*STEPS, -1):
                self.compare(view, options(step=step))

    def test_input_shapes_and_graph_nodes(self):
        """A correction: tfprof counts control inputs, and keeps the shapes from before any step."""

        def sizes(shape):
            return None if shape.unknown_rank else [dim.size for dim in shape.dim][1:]

        def facts(node):
            nodes = [
                (n.name, n.exec_micros, n.total_float_ops) for n in getattr(node, "graph_nodes", ())
            ]
            inputs = (
                getattr(node, "input_shapes", {})
                if "MatMul" in node.name.rpartition("/")[2]
                else {}
            )
            own = [
                (
                    node.name,
                    sorted(nodes),
                    {slot: sizes(inputs[slot]) for slot in inputs if slot < 2},
                )
            ]
            return own + [fact for child in node.children for fact in facts(child)]

        for view in VIEWS:
            ours, theirs = (getattr(p, view)(options(step=20)) for p in (self.ours, self.theirs))
            self.assertEqual(facts(ours), facts(theirs), view)

    def test_a_repeat_in_a_regex(self):
        self.compare("profile_name_scope", options(show_name_regexes=[r"h\w{3,4}/.*", "x"]))

    def test_presets_and_filters(self):
        filters = options(step=30, order_by="micros", max_depth=6, hide_name_regexes=[".*Relu.*"])
        for view in VIEWS:
            self.compare(view, quiet(opscope.TRAINABLE_VARS_PARAMS_STAT_OPTIONS))
            self.compare(view, quiet(Builder.trainable_variables_parameter()))
            self.compare(view, quiet(Builder.float_operation()))
            self.compare(view, filters)
        for view in VIEWS[:3]:
            self.compare(view, quiet(opscope.PRINT_ALL_TIMING_MEMORY))
            self.compare(view, quiet(Builder.time_and_memory()))

    def test_a_minimum_in_the_op_view(self):
        """A correction: tfprof tests it against an op's time with that of all later ops."""
        chosen = options(min_micros=20, order_by="micros")
        ours, theirs = (figures(p.profile_operations(chosen))[1:] for p in (self.ours, self.theirs))
        self.assertEqual(
            [(name, row["exec_micros"]) for _, name, row in ours],
            [(name, row["exec_micros"]) for _, name, row in theirs if row["exec_micros"] >= 20],
        )

    def test_advice(self):
        """A correction: tfprof's second report ranks scopes, and ours ranks nodes."""
        ours, theirs = (p.advise(opscope.ALL_ADVICE).checkers for p in (self.ours, self.theirs))
        self.assertEqual(set(ours), set(theirs))
        for name in theirs:
            self.assertEqual(ours[name].reports[::2], list(theirs[name].reports)[::2])

    def test_functions_on_the_default_graph(self):
        with graph.as_default():
            self.assertEqual(opscope.profile().total_parameters, 129 * 256 + 257 * 16)
            self.check(opscope.profile(), tf.profiler.profile())
            for cmd in ("scope", "graph", "code", "op"):
                self.check(
                    opscope.profile(run_meta=runs[0], cmd=cmd, options=options()),
                    tf.profiler.profile(None, without_double_count(runs[0]), None, cmd, options()),
                )
            self.assertIn("ExpensiveOperationChecker", opscope.advise(run_meta=runs[0]).checkers)

    def test_op_log(self):
        log = tf.profiler.OpLogProto()
        log.log_entries.add(name="head/MatMul", types=["mine"])
        chosen = options(account_type_regexes=["mine"])
        root = opscope.profile(graph, runs[0], log, options=chosen)
        self.assertEqual(root.total_float_ops, 2 * 64 * 256 * 16)
        with tempfile.TemporaryDirectory() as folder:
            opscope.write_op_log(graph, folder, log, runs[0])
            saved = opscope.profile(graph.as_graph_def(), None, Path(folder, "tfprof_log"))
        self.assertEqual(saved.total_parameters, 129 * 256 + 257 * 16)
        self.assertEqual(len(log.log_entries), 1)

    def test_timeline(self):
        spans = []
        for profiler in (self.ours, self.theirs):
            with tempfile.TemporaryDirectory() as folder:
                profiler.profile_name_scope(options(step=20, output=f"timeline:outfile={folder}/t"))
                events = json.loads(Path(folder, "t_20").read_text())["traceEvents"]
            spans.append(sorted((e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"))
        self.assertEqual(*spans)


if __name__ == "__main__":
    unittest.main()
