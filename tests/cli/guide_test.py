"""The guide's commands and keys answer the questions that they stand under."""

import shlex

from driver import ScreenCase
from fixtures import job, memory, simulation
from harness import SOURCE, main

# What each command must say of the profiles below.
ANSWERS = {
    "advise logs": "aten::sort",
    "op logs": "aten::sort",
    "op logs --what_if=aten::mm=0.5": "predicted",
    "code logs --min_critical_micros=5%": "transformer.py:36",
    "code logs --invert --max_depth=2": "transformer.py:36",
    "diff old new": "+50%",
    "code new --base=old": "vs old",
    "op logs --step=10 --base_step=median": "step 10 vs",
    "advise job": "straggler",
    "collectives job": "3     100%",
    "op job --rank=3 --base_rank=0": "aten::mm",
    "code logs --select=live_bytes": "transformer.py:35",
    "code logs --select=live_bytes --at=end --step=10 --base_step=7": "step 10",
    "summarize old --output=baseline.opscope": "",
    "diff baseline.opscope new --fail_over=5": "regression",
}


def body(run):
    run.op("aten::mm", 20, 4000)
    run.synchronize()


class Guide(ScreenCase):
    def setUp(self):
        super().setUp()
        for path in (SOURCE / "src/demo/torch").iterdir():
            self.write(f"logs/{path.name}", path.read_bytes())
        for name, scale in ("old", 1), ("new", 1.5):
            run = simulation.Job({"aten::mm": scale}).run(body)
            self.write(f"{name}/trace.json", run.trace())
        job.Job(slow=3).write(self)

    def test_commands(self):
        lines = (SOURCE / "man/opscope-guide.7").read_text(encoding="utf-8").splitlines()
        commands = [line.split(None, 2)[2] for line in lines if line.startswith(".Dl opscope ")]
        self.assertEqual(set(commands[1:]), set(ANSWERS))
        # The first records a program, for which one that does nothing stands in.
        self.opscope(*shlex.split(commands[0].replace("python train.py", "true")))
        for command in commands[1:]:
            with self.subTest(command):
                done = self.opscope(*shlex.split(command), status=3 * ("fail_over" in command))
                self.assertIn(ANSWERS[command], done.stdout)

    def test_keys(self):
        for args, keys, answer in (
            (["logs"], ["a", r"\r"], "aten::sort"),
            (["logs"], ["4", "j", "w", r"0.5\r"], "predicted"),
            (["logs"], ["2", "H", "i"], "transformer.py:36"),
            (["diff", "old", "new"], ["H", "x"], "-33%"),
            (["logs"], ["5", r"\r", "c"], "median"),
            (["job"], ["0", r"\r"], "rank3"),
            (["job"], ["9"], "3 100%"),
            (["logs"], ["7", "t"], "transformer.py"),
        ):
            with self.subTest(keys):
                self.assertIn(answer, self.screen(args, *keys, size="120 30"))

    def test_who_asked_for_too_much_may_hold_nothing(self):
        device = memory.training()
        asker = memory.frames("/src/train.py:7:main", "/src/net.py:20:forward", op="mm")
        device.history.append({"action": "oom", "size": 1 << 30, "device_free": 0, "frames": asker})
        self.write("m.pickle", memory.snapshot(device))
        self.assertIn("holds no memory", self.screen(["m.pickle"], "a", r"\r", size="120 30"))

    def test_help_fits_one_screen(self):
        lines = self.opscope("--help").stdout.splitlines()
        self.assertLessEqual(len(lines), 23)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertIn("man opscope-guide", lines[-1] + lines[-2])


if __name__ == "__main__":
    main()
