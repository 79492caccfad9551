"""The benchmark's inputs, at sizes that are just enough to be shared between threads."""

import random

from fixtures import large
from fixtures import tf_files as tf
from harness import ROOT, Case, main


class LargeInputs(Case):
    def make(self, kind, name, *options):
        return large.main([kind, str(self.folder / name), *options])

    def on_any_threads(self, *args, status=0):
        results = set()
        for self.env["OPSCOPE_THREADS"] in "1", "3":
            done = self.opscope(*args, status=status)
            results.add(done.stdout + done.stderr)
        self.assertEqual(len(results), 1)
        return results.pop()

    def test_tfprof(self):
        true = self.make("tfprof", "tf", "--nodes=3000", "--steps=2")
        root = self.rows("scope", "tf", "--select=micros,params,float_ops")[ROOT]
        for column, key in (
            ("cpu_micros", "mean_cpu_us"),
            ("accelerator_micros", "mean_accelerator_us"),
            ("params", "parameters"),
            ("float_ops", "float_ops"),
        ):
            self.assertEqual(root["total_" + column], true[key])
        for view in "scope", "code":
            self.on_any_threads(view, "tf", "--select=micros,peak_bytes,live_bytes", "--output=csv")

    def test_transfers_and_new_nodes_among_many_runs(self):
        runs = [tf.ran(f"n{i}" if i % 1500 else "RecvTensor", i, 1) for i in range(1, 6000)]
        self.write("step", tf.run_meta({tf.CPU: runs}))
        self.assertEqual(self.rows("op", "step")[ROOT]["total_micros"], 5996)
        timeline = self.on_any_threads("graph", "step", "--output=timeline")
        self.assertIn("n5999", timeline)

    def test_damage_in_each_of_tfprofs_files(self):
        self.make("tfprof", "tf", "--nodes=3000")
        for name in "tf/graph.pb", "tf/tfprof_log", "tf/run_meta_0":
            whole = (self.folder / name).read_bytes()
            at = random.Random(name).randrange(len(whole) // 2, len(whole) - 1000)
            self.write(name, whole[:at] + b"\xff" * 900 + whole[at + 900 :])
            self.assertIn(f"{name}: byte", self.on_any_threads("scope", "tf", status=1))
            self.write(name, whole)

    def test_xspace(self):
        true = self.make("xspace", "x.xplane.pb", "--events=110000")
        root = self.rows("op", "x.xplane.pb", "--step=all")[ROOT]
        self.assertEqual(root["total_accelerator_micros"], true["accelerator_ns"] / 1000)
        self.assertEqual(root["total_cpu_micros"], true["host_op_ns"] / 1000)
        self.on_any_threads("info", "x.xplane.pb")

    def test_kineto(self):
        true = self.make("kineto", "k.json", "--megabytes=1")
        root = self.rows("op", "k.json", "--step=all")[ROOT]
        self.assertEqual(root["total_accelerator_micros"], true["accelerator_ns"] / 1000)
        self.assertEqual(root["total_cpu_micros"], true["self_cpu_ns"] / 1000)

    def test_a_column_is_the_same_whatever_is_left_unread(self):
        self.make("tfprof", "tf", "--nodes=200")
        self.make("kineto", "k.json")
        for path, column in ("tf", "peak_bytes"), ("tf", "bytes"), ("k.json", "kernel_count"):
            alone, among = (
                self.rows("op", path, f"--select={column}{more}")[ROOT]["total_" + column]
                for more in ("", ",critical_micros,live_bytes,output_bytes")
            )
            self.assertTrue(alone == among > 0)
        self.assertIn("only on the op view", self.opscope("code", "tf", "--group_by=kernel").stderr)

    def test_job(self):
        true = self.make("job", "job", "--ranks=4", "--steps=3", "--layers=2", "--slow=2")
        root = self.rows("op", "job", "--step=all", "--select=accelerator_micros,wait_micros")[ROOT]
        self.assertEqual(root["total_accelerator_micros"], true["accelerator_micros"])
        self.assertEqual(root["total_wait_micros"], sum(true["wait_micros"]))


if __name__ == "__main__":
    main()
