"""`opscope run`: what the program sees, and which steps are recorded. tests/frameworks/recording.py
has the real frameworks."""

import os
import shutil
import signal
import subprocess
import sys
import time

from fixtures import memory, torch_stand_in
from harness import OPSCOPE, SOURCE, Case, main

TRAINING = """\
import sys, time, torch
model, optimizer = torch.Module(), torch.Optimizer()
for step in range(int(sys.argv[1])):
    model()
    time.sleep(0.002)
    optimizer.step()
print("end")
"""


class Running(Case):
    def run_script(self, text, *arguments, flags=(), **options):
        self.write("train.py", text)
        return self.opscope("run", *flags, sys.executable, "train.py", *arguments, **options)

    def start(self, text, *flags):
        """Runs a script in a process group of its own, until it has printed a line."""
        self.write("train.py", text)
        process = subprocess.Popen(
            [OPSCOPE, "run", *flags, sys.executable, "-u", "train.py"],
            cwd=self.folder,
            env=self.env,
            text=True,
            start_new_session=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        process.stdout.readline()
        return process

    def steps(self, folder="opscope-logs"):
        return [step["step"] for step in self.json("info", folder)["steps"]]

    def lines(self):
        return self.rows("code", "opscope-logs", "--select=micros,run_count")


class Contract(Running):
    def test_arguments_streams_and_status_are_the_programs(self):
        script = "import sys\nprint(sys.argv[1:], input(), sys.path[1:2])\nsys.exit(7)\n"
        done = self.run_script(script, "--steps=x", "--", "a b", stdin="in\n", status=7)
        command = [sys.executable, "train.py", "--steps=x", "--", "a b"]
        plain = subprocess.run(
            command, cwd=self.folder, env=self.env, input=b"in\n", capture_output=True
        )
        self.assertEqual(done.stdout, plain.stdout.decode())
        self.assertIn("imported no framework", done.stderr)

    def test_a_command_that_cannot_start(self):
        self.assertIn("nonesuch: command not found", self.refused("run", "nonesuch", status=127))
        self.write("plain", "")
        self.assertIn("Permission denied", self.refused("run", "--", "./plain", status=126))
        self.assertIn("name the program", self.refused("run", status=2))
        self.assertEqual(os.listdir(self.folder), ["plain"])

    def test_a_program_that_is_no_python(self):
        said = self.refused("run", "sh", "-c", "exit 3", status=3)
        self.assertIn("started no Python", said)
        self.assertEqual(os.listdir(self.folder), [])

    def test_signals_start_as_they_were(self):
        def ignored(*wrapper):
            command = ["sh", "-c", 'trap "" PIPE; exec "$@"', "sh", *wrapper]
            command += ["grep", "^Sig[IB]", "/proc/self/status"]
            masks = subprocess.run(command, cwd=self.folder, capture_output=True).stdout.split()
            # The C library takes signals 32 and 33 for itself once a sanitizer starts a thread.
            return [int(mask, 16) & ~(3 << 31) for mask in masks[1::2]]

        self.assertTrue(ignored()[1] & 1 << (signal.SIGPIPE - 1))
        self.assertEqual(ignored(OPSCOPE, "run"), ignored())

    def test_a_signal_arrives_once_however_it_was_sent(self):
        script = (
            "import os, signal, sys\nreading, writing = os.pipe()\n"
            "os.set_blocking(writing, False)\nsignal.set_wakeup_fd(writing)\n"
            "for number in signal.SIGTERM, signal.SIGWINCH: signal.signal(number, lambda *_: 0)\n"
            "print()\nwhile True: print(os.read(reading, 1)[0])\n"
        )
        process = self.start(script)
        for send in os.kill, os.killpg:
            send(process.pid, signal.SIGTERM)
            self.assertEqual(int(process.stdout.readline()), signal.SIGTERM)
            os.kill(process.pid, signal.SIGWINCH)  # a second SIGTERM would come before this
            self.assertEqual(int(process.stdout.readline()), signal.SIGWINCH)
        os.kill(process.pid, signal.SIGHUP)
        self.assertEqual(process.wait(), -signal.SIGHUP)

    def test_a_log_folder_that_cannot_be_made_stops_nothing(self):
        done = self.run_script("print('ran')", flags=["--logdir=train.py/logs"])
        self.assertEqual(done.stdout, "ran\n")
        self.assertIn("nothing was recorded: train.py/logs", done.stderr)

    def test_a_sitecustomize_that_it_hides_still_runs(self):
        self.write("own/sitecustomize.py", "mark = 5")
        self.env["PYTHONPATH"] = "own"
        self.assertEqual(self.run_script("import sitecustomize as s; print(s.mark)").stdout, "5\n")


class Lines(Running):
    def test_each_line_has_its_own_time_and_the_source_is_kept(self):
        self.run_script(
            "from time import sleep\n"
            "def produce():\n    yield sleep(0.01)\n    raise KeyError\n"
            "try:\n    for _ in produce():\n        sleep(0.02)\n"
            "except KeyError:\n    sleep(0.03)\n"
        )
        lines = self.lines()
        for name, micros in ("3:produce", 1e4), ("7:<module>", 2e4), ("9:<module>", 3e4):
            self.assertGreaterEqual(lines["train.py:" + name]["micros"], micros)
        depths = [lines["train.py:" + name]["depth"] for name in ("3:produce", "9:<module>")]
        self.assertEqual(depths, [2, 1])
        self.assertIn("sleep(0.03)", next(self.folder.glob("**/*.json")).read_text())

    def test_a_tight_loop_leaves_a_small_file(self):
        self.run_script(
            "def f(i):\n    return i\nfor i in range(300000):\n    f(i)\n" + "i = 0\n" * 4
        )
        lines = self.lines()
        self.assertLessEqual(
            {"train.py:2:f", "train.py:4:<module>", "train.py:5:<module>"}, {*lines}
        )
        self.assertLess(lines["train.py:2:f"]["run_count"], 100000)


class Steps(Running):
    def setUp(self):
        super().setUp()
        torch_stand_in.install(self)

    def test_the_warm_up_is_skipped_and_the_cost_is_told(self):
        done = self.run_script(TRAINING, "20")
        self.assertEqual((done.stdout, self.steps()), ("end\n", [6, 7, 8, 9, 10]))
        self.assertRegex(done.stderr, r"^opscope: recorded steps 6 to 10: .* ms before it \(")
        self.assertNotIn("USDT", done.stderr)
        self.assertEqual(self.lines()["train.py:5:<module>"]["run_count"], 1)
        self.assertIn("Module_0", self.rows("scope", "opscope-logs"))

    def test_a_program_that_ends_early_leaves_what_it_ran(self):
        for count, steps in (1, [0]), (2, [0, 1]), (5, [0, 1, 2]), (6, [0, 1, 2]), (8, [6, 7]):
            said = self.run_script(TRAINING, str(count), flags=[f"--logdir={count}"]).stderr
            self.assertEqual(self.steps(str(count)), steps)
            self.assertEqual("in its warm-up" in said, count in (5, 6))

    def test_skip_steps_and_stop(self):
        for skip in 0, 1, 4, 5:
            flags = [f"--logdir={skip}", f"--skip={skip}", "--steps=2", "--stop"]
            self.assertEqual(self.run_script(TRAINING, "20", flags=flags).stdout, "")
            self.assertEqual(self.steps(str(skip)), [skip, skip + 1])

    def test_its_hooks_go_once_it_has_recorded(self):
        probe = "print(sys.gettrace(), hasattr(sys, 'monitoring') and sys.monitoring.get_tool(4))"
        self.assertRegex(self.run_script(TRAINING + probe, "12").stdout, "None (None|False)")

    def test_a_step_without_an_optimizer_is_a_call_of_the_outermost_module(self):
        script = (
            "import torch\ninner = torch.Module()\n"
            "class Net(torch.Module):\n    def forward(self):\n        inner(); inner()\n"
            "net = Net()\nfor _ in range(2):\n    net()\n"
        )
        self.run_script(script)
        self.assertEqual(self.steps(), [0, 1])

    def test_skipped_calls_are_counted_through_failures_and_inner_modules_of_one_class(self):
        script = (
            "import torch\n"
            "class Net(torch.Module):\n"
            "    def forward(self, step):\n"
            "        if self is net:\n"
            "            inner(step); inner(step)\n"
            "        if step % 3 == 2:\n"
            "            raise ValueError\n"
            "net, inner = Net(), Net()\n"
            "for step in range(40):\n"
            "    print(step)\n"
            "    try:\n"
            "        net(step)\n"
            "    except ValueError:\n"
            "        pass\n"
        )
        done = self.run_script(script, flags=["--skip=30", "--steps=2", "--stop"])
        self.assertEqual((done.stdout.split()[-1], self.steps()), ("32", [30, 31]))

    def test_skipped_steps_run_untraced_and_leave_nothing_changed(self):
        script = (
            "import sys, torch\n"
            "class Net(torch.Module):\n"
            "    def forward(self):\n"
            "        if step == 20: print(sys.gettrace(), vars(self))\n"
            "net, optimizer = Net(), {}\n"
            "for step in range(40):\n"
            "    net()\n"
            "    if optimizer: optimizer.step()\n"
            "print(vars(net), hasattr(torch.Optimizer._optimizer_step_code, '__wrapped__'))\n"
        )
        for optimizer in "None", "torch.Optimizer()":
            done = self.run_script(script.format(optimizer), flags=["--skip=30", "--steps=2"])
            self.assertEqual((done.stdout, self.steps()), ("None {}\n{} False\n", [30, 31]))

    def test_skipped_steps_are_counted_beside_a_second_optimizer(self):
        script = (
            "import torch\na, b = torch.Optimizer(), torch.Optimizer()\n"
            "for step in range(99):\n    print(step)\n    a.step()\n    if step % 3: b.step()\n"
        )
        done = self.run_script(script, flags=["--skip=30", "--steps=2", "--stop"])
        self.assertEqual((done.stdout.split()[-1], self.steps()), ("31", [30, 31]))

    def test_a_new_optimizer_takes_over_in_the_warm_up(self):
        script = TRAINING.replace("    model()", "    if step == 9: optimizer = torch.Optimizer()")
        script = script.replace("model, optimizer = torch.Module(),", "first = optimizer =")
        self.run_script(script, "99", flags=["--skip=20", "--steps=2"])
        self.assertEqual(self.steps(), [20, 21])

    def test_accumulation_and_a_second_optimizer_make_no_more_steps(self):
        script = (
            "import torch\nnet, a, b = torch.Module(), torch.Optimizer(), torch.Optimizer()\n"
            "for _ in range(12):\n    for _ in range(30):\n        net()\n    a.step(); b.step()\n"
        )
        self.run_script(script)
        rows = self.rows("scope", "opscope-logs", "--select=run_count")
        self.assertEqual(rows["Module_0"]["run_count"], 30)

    def test_training_takes_over_from_a_validation_before_it(self):
        validation = (
            "torch.grad[0] = False\nfor _ in range(20): model()\ntorch.grad[0] = True\nfor "
        )
        self.run_script(TRAINING.replace("for ", validation), "20")
        self.assertIn("train.py:9:<module>", self.lines())

    def test_a_program_that_never_steps(self):
        self.assertIn("took no step", self.run_script("import torch\ntorch.Module()()\n").stderr)
        self.assertIn("train.py:2:<module>", self.lines())

    def test_only_the_processes_that_step_leave_files(self):
        self.write("rank.py", TRAINING)
        launch = (
            "import subprocess as s, sys\nfor _ in 0, 1: s.run([sys.executable, 'rank.py', '2'])"
        )
        self.assertNotIn("no framework", self.run_script(launch).stderr)
        self.assertEqual(len([*self.folder.glob("opscope-logs/*/*/*/*")]), 2)

    def test_a_failure_to_record_stops_nothing(self):
        self.env["BROKEN_PROFILER"] = "1"
        done = self.run_script(TRAINING, "20")
        self.assertEqual(done.stdout, "end\n")
        self.assertIn("the program went on: RuntimeError: no room", done.stderr)

    def test_a_profiler_of_its_own_is_left_alone(self):
        script = TRAINING.replace("for ", "torch.profiler.profile().start()\nfor ")
        self.assertIn("a profiler of its own", self.run_script(script, "20").stderr)

    def test_a_profiler_that_starts_in_the_warm_up_is_left_alone(self):
        for start in "profile().start", "profiler.ExecutionTraceObserver().register_callback":
            script = TRAINING.replace("model()\n", f"if step == 9: torch.profiler.{start}()\n")
            done = self.run_script(script, "30", flags=["--skip=20"])
            self.assertIn("a profiler of its own", done.stderr)

    def test_ctrl_c_leaves_what_ran(self):
        process = self.start(TRAINING.replace("int(sys.argv[1])", "2") + "input()")
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual((process.wait(), self.steps()), (-signal.SIGINT, [0, 1]))

    def test_each_signal_makes_a_recording(self):
        script = TRAINING.replace("for step in range(int(sys.argv[1]))", "print()\nwhile True")
        process = self.start(script, "--on_signal", "--steps=2")
        for count in 1, 2:
            os.kill(process.pid, signal.SIGUSR1)
            deadline = time.monotonic() + 60
            while len([*self.folder.glob("opscope-logs/*/*/*/[!.]*.json")]) < count:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.02)
        process.terminate()
        self.assertRegex(process.communicate()[1], r"saved in .*_2\n")
        self.assertEqual(self.steps(), [1, 2])

    def test_a_block(self):
        self.write(
            "block.py",
            "import opscope, torch\nnet = torch.Module()\nwith opscope.record() as recording:\n"
            "    for _ in range(3):\n        net()\nprint(recording.folder)\n",
        )
        self.env["PYTHONPATH"] += f":{SOURCE}/src/python"
        command = [sys.executable, "-B", "block.py"]
        shown = subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)
        self.assertIn("3 steps", shown)
        self.assertEqual(self.steps(shown.splitlines()[-1]), [0, 1, 2])


class CudaMemory(Running):
    def setUp(self):
        super().setUp()
        torch_stand_in.install_cuda(self)
        self.write("snapshot.pickle", memory.snapshot(memory.training()))
        self.script = TRAINING.replace("torch\n", "torch\nprint(0)\ntorch.cuda.init()\n", 1)

    def check_saved(self):
        (folder,) = self.folder.glob("opscope-logs/*/*/*/memory")
        self.assertEqual(self.json("info", folder)["format"], "torch_snapshot")
        return folder

    def test_the_history_starts_with_cuda_and_is_saved_beside_the_trace(self):
        done = self.run_script(self.script, "12", flags=["--memory"])
        self.assertEqual(done.stdout, "0\nhistory\nend\n")
        self.assertIn(f"is in {self.check_saved()}", done.stderr)
        self.assertEqual(self.steps(), [6, 7, 8, 9, 10])

    def test_running_out_saves_a_snapshot_before_or_after_the_recording(self):
        for steps in "0", "30":
            script, flags = self.script + "torch.cuda.run_out()", ["--memory"]
            done = self.run_script(script, steps, flags=flags, status=1)
            self.assertIn(f"ran out of memory; to see why, open {self.check_saved()}", done.stderr)
            shutil.rmtree(self.folder / "opscope-logs")

    def test_without_the_flag_there_is_no_history(self):
        self.assertEqual(self.run_script(self.script, "1").stdout, "0\nend\n")


if __name__ == "__main__":
    main()
