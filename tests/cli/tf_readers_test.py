"""Reading tfprof's inputs: their forms, their figures and their faults."""

import gzip
import random
import subprocess

import harness
from fixtures import tf_files as tf
from fixtures.wire import field
from harness import ROOT

MEMORY = "--select=bytes,peak_bytes,residual_bytes,output_bytes"


class Figures(harness.Case):
    def run_of(self, devices, *options):
        return self.rows("scope", self.write("step", tf.run_meta(devices)), *options)

    def test_a_kernel_counts_once(self):
        rows = self.rows("scope", *tf.write_model(self), "--step=0")
        row = rows["fc/MatMul"]
        self.assertEqual((row["accelerator_micros"], row["cpu_micros"]), (3000, 100))
        self.assertEqual(rows["fc/w"]["micros"], 1)
        self.assertNotIn("_SOURCE", rows)

    def test_mean_is_over_all_steps(self):
        rows = self.rows("scope", *tf.write_model(self), "--select=micros,float_ops")
        self.assertEqual((rows["loss"]["micros"], rows["loss"]["float_ops"]), (600, 799))

    def test_temporary_bytes_count_once(self):
        taken = tf.allocator("cpu", total=100, peak=80, live=10)
        records = [
            tf.ran("seen", 1, 1, taken, tf.memory_stats(100, 4), tf.output(7, 8), tf.output(3)),
            tf.ran("unseen", 2, 1, taken, tf.memory_stats(101)),
        ]
        rows = self.run_of({tf.CPU: records}, MEMORY)
        figures = ["bytes", "peak_bytes", "residual_bytes", "output_bytes"]
        self.assertEqual([rows["seen"][name] for name in figures], [104, 84, 14, 11])
        self.assertEqual([rows["unseen"][name] for name in figures], [201, 181, 10, 0])

    def test_a_node_keeps_its_first_device(self):
        devices = {tf.CPU: [tf.ran("a", 1, 5)] * 2, "/cpu:1": [tf.ran("a", 1, 50)]}
        row = self.run_of(devices, "--select=micros,run_count,device")["a"]
        self.assertEqual((row["micros"], row["run_count"], row["device"]), (10, 2, tf.CPU.lower()))

    def test_flops_are_per_run(self):
        self.write("g", tf.node("loop", "MatMul") + tf.node("idle", "MatMul"))
        self.write("log", tf.logged("loop", 7) + tf.logged("idle", 5) + tf.logged("gone", 1))
        self.write("step", tf.run_meta({tf.CPU: [tf.ran("loop", at, 1) for at in range(3)]}))
        rows = self.rows("scope", "step", "log", "g", "--select=float_ops")
        self.assertEqual([rows[name]["float_ops"] for name in ("loop", "idle")], [21, 5])

    def test_unknown_figures_are_named(self):
        self.write("g", tf.node("m", "MatMul") + tf.node("v", "VarHandleOp", sizes=[-1, 2]))
        self.write("step", tf.run_meta({tf.CPU: [tf.ran("m", 1, 1)]}))
        said = self.opscope("scope", "g", "step", "--select=params,float_ops").stderr
        self.assertRegex(said, "float_ops leaves out 1 .*params leaves out 1 ")

    def test_parameters_saturate(self):
        self.write("g", tf.node("v", "Variable", sizes=[4 * 10**9] * 2))
        self.assertEqual(self.rows("scope", "g", "--select=params")["v"]["params"], 2.0**63)

    def test_steps_and_devices(self):
        info = self.json("info", *tf.write_model(self))
        self.assertEqual([step["micros"] for step in info["steps"]], [9998, 9998])
        self.assertEqual(sorted(device["kind"] for device in info["devices"]), ["cpu", "gpu"])

    def test_a_gpu_without_kernels_warns(self):
        self.write("step", tf.run_meta({tf.GPU: [tf.ran("a", 1, 5)]}))
        done = self.opscope("scope", "--run_meta_path=step")
        self.assertIn("stream:all", done.stderr)
        self.assertNotIn("stream:all", done.stdout)

    def test_another_kind_of_device_warns(self):
        self.write("step", tf.run_meta({"/job:w/task:0/device:TPU:0": [tf.ran("a", 1, 5)]}))
        self.assertIn("device:tpu:0 is left out", self.opscope("scope", "step").stderr)

    def test_gradients_follow_their_forward_node(self):
        names = ["layer", "gradients/layer_grad/Mul", "gradients/gone_grad/Mul"]
        self.write("g", b"".join(tf.node(name, "Mul") for name in names))
        entries = (tf.logged(n, 10**i, frames=[("a.py", i, "f")]) for i, n in enumerate(names))
        self.write("log", b"".join(entries))
        rows = self.table("code", "--graph_path=g", "--op_log_path=log", "--select=float_ops",
                          "--order_by=micros")
        self.assertEqual(
            [(row["name"], row["float_ops"]) for row in rows[1:]],
            [("a.py:0:f", 1), ("a.py:2:f", 100), ("a.py:0:f (gradient)", 10)],
        )

    def test_strings_may_follow_the_entries(self):
        frame = field(1, field(6, 4), field(2, 12), field(7, 9))
        strings = field(2, field(1, 9), field(2, "f")) + field(2, field(1, 4), field(2, "x/a.py"))
        self.write("log", field(1, field(1, "x"), field(4, frame)) + strings)
        self.assertIn("a.py:12:f", self.rows("code", self.write("g", tf.GRAPH), "log"))

    def test_saved_profile(self):
        device = field(6, tf.CPU.lower())
        source = tf.profile_node(5, "v", "VariableV2", field(4, 2), field(4, 3),
                                 field(15, field(1, 1), field(2, field(1, b"\x07\x08"))))
        inputs = field(2, field(1, 1), field(2, 99)) + field(2, field(1, 0), field(2, 5))
        runs = tf.profile_run(8, tf.CPU, 900, 30, 50, 20) + tf.profile_run(3, tf.CPU, 1, 10, 30, 20)
        slot = field(14, field(1, 5), field(2, 1))
        consumer = tf.profile_node(2, "m", "Mul", device, inputs, slot, field(8, 4), runs)
        self.write("profile", consumer + source + field(3, b"\x03\x08"))
        select = "--select=micros,bytes,params,float_ops,input_shapes"
        for step, expected in (3, [10, 30, 6, 4]), (8, [30, 30, 6, 4]):
            row = self.rows("graph", "profile", select, f"--step={step}")["m"]
            names = ("micros", "bytes", "total_params", "float_ops")
            self.assertEqual([row[name] for name in names], expected)
            self.assertEqual(row["input_shapes"], "0:7x8|1:unknown")


class Forms(harness.Case):
    def test_text_as_users_save_it(self):
        text = 'node {\n op: "Variable" name: "é/v"\n attr { key: "shape" value { shape {\n'
        text += "dim { size: 6 } } } } future { x: 1 } }\n"
        for content in text, "\ufeff" + text.replace("\n", "\r\n"), gzip.compress(text.encode()):
            rows = self.rows("scope", self.write("g", content), "--select=params")
            self.assertEqual(rows["é/v"]["params"], 6)

    def test_text_step_with_its_device_last(self):
        text = """step_stats { dev_stats { node_stats { node_name: "a" all_start_micros: 5
            op_end_rel_micros: 9 } device: "/cpu:0" } }"""
        self.assertEqual(self.rows("scope", "-", stdin=text)["a"]["cpu_micros"], 9)

    def test_huge_constants_are_passed_over(self):
        value = tf.attr("value", field(8, field(4, bytes(3 << 20))))
        graph = field(1, field(1, "c"), field(2, "Const"), value, field(3, "x")) + tf.GRAPH
        rows = self.rows("scope", "-", "--select=input_shapes", stdin=graph)
        self.assertEqual(rows["c"]["input_shapes"], "0:8x4")

    def test_meta_graphs_and_saved_models(self):
        meta = tf.meta_graph(tf.GRAPH + tf.node("step", "Variable", sizes=[]), ["fc/w"])
        for content in meta, tf.saved_model(meta, tf.meta_graph(tf.node("other", "NoOp"))):
            rows = self.rows("scope", self.write("m", content), "--select=params",
                             "--account_type_regexes=_trainable_variables")
            self.assertEqual(rows[ROOT]["total_params"], 1200)

    def test_function_bodies_are_refused_by_name(self):
        functions = tf.library("f", "MatMul", "Relu")
        calls = tf.node("x", "Placeholder") + tf.node("y", "StatefulPartitionedCall", ["x"])
        for content, kind in [
            (calls + functions, "graph"),
            (tf.saved_model(tf.meta_graph(calls + functions)), "SavedModel"),
        ]:
            said = self.refused("scope", self.write("m", content))
            self.assertIn(f"m: this {kind} keeps its ops in function bodies (2 nodes)", said)
        self.assertIn("function bodies", self.refused("scope", "--graph_path=-", stdin=functions))
        self.assertNotIn("relu", self.rows("scope", self.write("m", tf.GRAPH + functions)))

    def test_other_files_are_no_profile(self):
        for content in "\n\nimport os\nnode = {}\n", 'model_checkpoint_path: "a"\n', bytes(99):
            self.assertIn("not a profile", self.refused("scope", self.write("other", content)))

    def test_errors_name_the_place(self):
        tf.write_model(self)
        for name, content, expected in [
            ("a", 'node { name: "a"\n op: 7 }', "a: line 2: expected a string"),
            ("b", tf.GRAPH[:-3], "b: byte [0-9]+: the file is cut short"),
            ("c", tf.step(0)[:-3], "c: byte [0-9]+: the file is cut short"),
            ("d", tf.GRAPH + field(1, field(1, "n"), b"\x2a\x7f"), "d: byte [0-9]+: damaged"),
        ]:
            self.assertRegex(self.refused("scope", self.write(name, content)), expected)
        said = self.refused("scope", "--run_meta_path=" + self.write("e", field(3, tf.GRAPH)))
        self.assertIn("FULL_TRACE", said)
        self.assertIn("model/step0", self.refused("scope", "--graph_path=model/step0"))

    def test_damage_never_crashes(self):
        flags, chance = tf.write_model(self), random.Random(1)
        for name, content in [("graph.pb", tf.GRAPH), ("log", tf.LOG), ("step1", tf.step(1))] * 20:
            damaged = bytearray(content)
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            self.write("model/" + name, bytes(damaged))
            command = [harness.OPSCOPE, "graph", *flags, "--output=timeline:outfile=t"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=60)
            self.assertIn(done.returncode, (0, 1), done.stderr)
            self.assertNotRegex(done.stderr, b"Sanitizer|runtime error")
            self.write("model/" + name, content)


if __name__ == "__main__":
    harness.main()
