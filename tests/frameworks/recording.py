"""`opscope run` finds a planted slow op and a planted slow line, in each of the real frameworks.
Start it through `run`, which cuts off the network."""

import os
import shutil
import socket
import subprocess
import sys
from collections import Counter

from harness import Case, main

TORCH = """\
import sys, torch
torch.set_num_threads(1)

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(256, 256)
        self.wide = torch.nn.Parameter(torch.randn(256, 16384) / 100)

    def forward(self, x):
        x = torch.relu(self.first(x))
        y = x @ self.wide  # slow op
        return x + y[:, :256]

def batch():
    checksum = sum(i * i for i in range(500000))  # slow python
    return torch.randn(128, 256) + checksum % 2

model = Net()
"""
TRAINING = """\
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
for step in range({steps}):
    loss = model(batch()).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
"""
JAX = """\
import jax, jax.numpy as jnp

def loss(w, x):
    x = jnp.tanh(x @ w["first"])
    y = x @ w["wide"]  # slow op
    return jnp.square(y[:, ::64]).mean()

@jax.jit
def update(w, x):
    value, gradients = jax.value_and_grad(loss)(w, x)
    return value, gradients

w = {"first": jnp.ones((256, 256)) / 100, "wide": jnp.ones((256, 16384)) / 100}
for step in range(12):
    checksum = sum(i * i for i in range(500000))  # slow python
    value, gradients = jax.block_until_ready(update(w, jnp.ones((256, 256))))
print(jax.export.export(update)(w, w["first"]).fun_name, update.lower(w, w["first"]).as_text()[:6])
"""
KERAS = """\
import keras, numpy, tensorflow as tf

class Wide(keras.layers.Layer):
    def build(self, shape):
        self.wide = self.add_weight(shape=(shape[-1], 8192))

    def call(self, x):
        y = tf.matmul(x, self.wide)  # slow op
        return y[:, :1]

class Checksum(keras.callbacks.Callback):
    def on_train_batch_end(self, batch, logs=None):
        self.value = sum(i * i for i in range(500000))  # slow python

model = keras.Sequential([keras.Input((256,)), keras.layers.Dense(256, "relu"), Wide()])
model.compile("sgd", "mse")
model.fit(numpy.ones((12 * 256, 256)), numpy.ones(12 * 256), 256, callbacks=[Checksum()], verbose=0)
"""
STEADY = [6, 7, 8, 9, 10]


def python_of(framework):
    return f"{os.environ['ENVIRONMENTS']}/{framework}/bin/python"


def setUpModule():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("torchrun must not be started on a real network; use tests/frameworks/run")


class Recording(Case):
    def setUp(self):
        super().setUp()
        del self.env["PYTHONPATH"]  # opscope is not installed for these interpreters

    def record(self, script, *launcher, framework="torch", steps=STEADY, status=0):
        """Checks that the two planted lines are the two that cost most."""
        self.write("train.py", script)
        command = [python_of(framework), *launcher, "train.py"]
        done = self.opscope("run", "--logdir=logs", "--", *command, status=status)
        self.assertEqual([step["step"] for step in self.json("info", "logs")["steps"]], steps)
        costs, path = Counter(), []
        for row in self.table("code", "logs", "--select=critical_micros"):
            path[int(row["depth"]) :] = [row["name"]]
            line = path[-2] if row["name"] == "(gradients)" else row["name"]
            costs[line.rpartition(":")[0]] += row["critical_micros"]
        planted = [n for n, text in enumerate(script.splitlines(), 1) if "# slow" in text]
        found = [name for name, _ in costs.most_common(2)]
        self.assertCountEqual(found, [f"train.py:{n}" for n in planted], costs)
        for number in planted:
            self.assertIn(f"train.py:{number}", done.stderr)
        return done

    def test_training(self):
        done = self.record(TORCH + TRAINING.format(steps=12))
        self.assertRegex(done.stderr, r"^opscope: recorded steps 6 to 10: .* before it")
        graph = self.table("graph", "logs", "--select=output_bytes", "--references")
        at = next(i for i, row in enumerate(graph) if row["name"] == "Net_0/aten::matmul")
        self.assertEqual(graph[at]["output_bytes"], 128 * 16384 * 4)
        self.assertIn("Net_0/aten::relu", graph[at + 1]["name"])
        self.assertIn("Net_0/Linear_0/aten::linear", self.rows("scope", "logs"))

    def test_inference(self):
        self.record(TORCH + "with torch.no_grad():\n  for _ in range(12):\n    model(batch())\n")

    def test_two_steps_and_a_status(self):
        self.record(TORCH + TRAINING.format(steps=2) + "sys.exit(7)\n", steps=[0, 1], status=7)

    def test_compile_neither_recompiles_nor_breaks(self):
        compiling = "model = torch.compile(model, fullgraph=True)\n"
        counting = "print(torch._dynamo.utils.counters['stats']['unique_graphs'])\n"
        self.env["TORCHINDUCTOR_CACHE_DIR"] = os.environ["ENVIRONMENTS"] + "/inductor"
        self.env["TORCH_LOGS"] = "recompiles,graph_breaks"
        done = self.record(TORCH + compiling + TRAINING.format(steps=12) + counting)
        self.assertEqual(done.stdout, "1\n")
        self.assertRegex(done.stderr, "^opscope: recorded")

    def test_training_and_inference_before_python_3_12(self):
        self.record(TORCH + TRAINING.format(steps=12), framework="old-python")
        shutil.rmtree(self.folder / "logs")
        self.record(TORCH + "for _ in range(12):\n    model(batch())\n", framework="old-python")

    def test_an_optimizer_that_is_first_compiled_in_the_warm_up(self):
        loop = TRAINING.format(steps=24).replace("optimizer.step()", "steps[step > 9]()")
        steps = "steps = [lambda: optimizer.step()]\n"
        steps += "steps.append(torch.compile(steps[0], backend='eager'))\n"
        self.write("train.py", TORCH.replace("500000", "1") + steps + loop)
        for framework in "torch", "old-python":
            flags = f"--logdir={framework}", "--skip=20", "--steps=2"
            done = self.opscope("run", *flags, python_of(framework), "train.py")
            self.assertIn("recorded steps 20 to 21", done.stderr)

    def test_torchrun_with_loader_workers(self):
        joining = (
            "torch.distributed.init_process_group('gloo')\n"
            "model.first = torch.nn.parallel.DistributedDataParallel(model.first)\n"
            "loader = torch.utils.data.DataLoader(range(12), num_workers=1,"
            " collate_fn=torch.nn.Identity())\n"
        )
        loop = TRAINING.replace("range({steps})", "loader")
        launcher = "-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1"
        self.env["GLOO_SOCKET_IFNAME"] = "lo"
        self.record(TORCH + joining + loop, *launcher)
        devices = [device["name"] for device in self.json("info", "logs")["devices"]]
        self.assertCountEqual(devices, ["rank0/cpu", "rank1/cpu"])
        self.assertEqual(len([*self.folder.glob("logs/*/*/*/*")]), 4)

    def test_memory_names_the_line_that_keeps_its_losses(self):
        keeping = "    kept.append(model(torch.randn(128, 256)).mean())\n"
        script = TORCH.replace("500000", "1") + "kept = []\n" + TRAINING.format(steps=12) + keeping
        self.write("train.py", script)
        self.opscope("run", "--memory", "--logdir=logs", python_of("torch"), "train.py")
        first = self.json("advise", "logs")["findings"][0]
        self.assertEqual(first["checker"], "memory_leak")
        self.assertIn(f"train.py:{len(script.splitlines())}:", first["message"])

    def test_jax(self):
        self.assertEqual(self.record(JAX, framework="jax").stdout, "update module\n")

    def test_keras(self):
        self.record(KERAS, framework="tf")

    def test_a_profiler_of_its_own(self):
        own = (
            "with torch.profiler.profile() as own:\n  model(batch())\nprint(len(own.events()) > 5)"
        )
        self.write("train.py", TORCH + "model(batch())\n" + own)
        done = self.opscope("run", python_of("torch"), "train.py")
        self.assertEqual(done.stdout, "True\n")
        self.assertIn("a profiler of its own", done.stderr)

    def test_a_block_with_functions_that_were_jitted_before(self):
        block = "import opscope\nwith opscope.record('logs'):\n  for step"
        script = JAX.replace("for step", block) + "print(type(update).__name__)"
        self.write("train.py", script)
        environment = dict(self.env, PYTHONPATH=os.environ["PYTHONPATH"])
        command = [python_of("jax"), "train.py"]
        shown = subprocess.check_output(command, cwd=self.folder, env=environment, text=True)
        self.assertIn("5 steps", shown)
        self.assertTrue(shown.endswith("PjitFunction\n"))


if __name__ == "__main__":
    main()
