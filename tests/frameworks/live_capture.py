"""Captures from the real profiler servers. Start it through `run`, which cuts off the network."""

import os
import signal
import socket
import subprocess
import sys
import time
import unittest

from harness import OPSCOPE, Case, main

PORTS = {"tf": 9012, "jax": 9013}
HOSTS = {name: f"localhost:{port}" for name, port in PORTS.items()}


def serve(framework, port, *flags, cleanup=unittest.addModuleCleanup):
    python = f"{os.environ['ENVIRONMENTS']}/{framework}/bin/python"
    command = [python, os.environ["SERVE_PROFILER"], framework, str(port), "600", *flags]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    cleanup(server.communicate)
    cleanup(server.kill)
    if server.stdout.readline() != "ready\n":
        raise RuntimeError(f"the {framework} server did not start")
    return server


def setUpModule():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the servers must not be started on a real network; use tests/frameworks/run")
    for framework, port in PORTS.items():
        serve(framework, port)


class LiveCapture(Case):
    def start(self, host, *flags):
        """Begins a capture of a minute, and leaves it time to reach the server."""
        command = [OPSCOPE, "capture", host, "--duration_ms=60000", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(command, cwd=self.folder, text=True, **pipes)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        time.sleep(2)
        return process

    def check_steps(self, *arguments):
        steps = self.json("info", *arguments)["steps"]
        numbers = [step["step"] for step in steps]
        self.assertGreater(len(numbers), 3)
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertTrue(all(step["micros"] > 0 for step in steps))
        self.assertGreater(self.table("op", *arguments, "--select=micros")[0]["total_micros"], 0)

    def test_each_capture_opens_with_its_steps(self):
        for framework, host in HOSTS.items():
            with self.subTest(framework):
                self.opscope("capture", host, "--duration_ms=1000", f"--logdir={framework}")
                self.check_steps(framework)

    def test_hosts_open_as_ranks(self):
        self.opscope("capture", ",".join(HOSTS.values()), "--duration_ms=1000", "--logdir=logs")
        ranks = [self.rows("op", "logs", f"--rank={rank}", "--step=all") for rank in (0, 1)]
        self.assertEqual(["_MklMatMul" in ops or "MatMul" in ops for ops in ranks], [True, False])

    def test_a_second_capture_is_refused_and_ctrl_c_keeps_the_first(self):
        for framework, host in HOSTS.items():
            with self.subTest(framework):
                first = self.start(host, f"--logdir={framework}")
                self.assertIn("another capture is running", self.refused("capture", host))
                first.send_signal(signal.SIGINT)
                self.assertEqual(first.wait(30), 0)
                self.check_steps(framework)

    def test_a_root_that_cannot_be_made(self):
        root = f"--repository_root={self.folder / self.write('file', '')}/root"
        said = self.refused("capture", HOSTS["tf"], "--duration_ms=200", root)
        self.assertIn("not a directory", said.lower())

    def test_an_idle_job_and_one_that_exits(self):
        for framework, port in PORTS.items():
            with self.subTest(framework):
                server = serve(framework, port + 10, "--idle", cleanup=self.addCleanup)
                host = f"localhost:{port + 10}"
                self.assertIn("nothing ran", self.refused("capture", host, "--duration_ms=100"))
                self.assertEqual(list(self.folder.iterdir()), [])
                process = self.start(host)
                server.kill()
                self.assertEqual(process.wait(30), 1)
                self.assertIn("the job went away", process.stderr.read())


if __name__ == "__main__":
    main()
