"""Summaries: they open as their traces do, merge in any way, and refuse damage."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import unittest
import zlib

from fixtures import kineto as k
from fixtures.job import Job
from fuzz import seeds
from harness import OPSCOPE, ROOT, SOURCE, Case, main

VERSION_1 = SOURCE / "tests/fixtures/version1.opscope"


class Summaries(Case):
    def summarize(self, *paths, to="made/job.opscope"):
        self.opscope("summarize", *paths, f"--output={to}")
        return (self.folder / to).read_bytes()

    def columns(self):
        text = self.opscope("help").stdout.split("Columns, for select and order_by:")[1]
        names = re.findall(r"^  (\w+)", text.split("\n\n")[0], re.M)
        self.assertIn("critical_micros", names)
        return "--select=" + ",".join(names)

    def result(self, path, *args):
        done = subprocess.run(
            [OPSCOPE, *args, path], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        return done.returncode, done.stdout.replace(os.path.basename(path), "")

    def assert_opens_alike(self, path, *parts):
        self.summarize(path, to="made/s.opscope")
        every = self.columns()
        commands = [
            (view, every, "--host_spans", "--output=csv", part)
            for view in ("scope", "code", "graph", "op")
            for part in ("--step=mean", "--step=all", *parts)
        ]
        for grouping in "kernel", "category", "shape":
            commands.append(("op", f"--group_by={grouping}", every, "--output=csv"))
        commands += [(name, "--output=json") for name in ("info", "steps", "collectives")]
        commands += [("op",), ("code",), ("op", "--step=median", "--base_step=mean")]
        for args in commands:
            self.assertEqual(self.result("made/s.opscope", *args), self.result(path, *args), args)
        self.assertEqual(self.result(path, *commands[0])[0], 0)
        self.assertEqual(self.advice("made/s.opscope"), self.advice(path))

    def advice(self, path):
        """A moment is no place in a summary, so places are left out."""
        advice = self.json("advise", path)
        keys = "checker", "severity", "message"
        return advice.get("verdict"), [[f[key] for key in keys] for f in advice["findings"]]


class Figures(Summaries):
    def test_a_job(self):
        Job(slow=3).write(self)
        self.assert_opens_alike("job", "--rank=3", "--step=2")
        self.assertIn("rank 3 straggles", str(self.advice("made/s.opscope")))

    def test_a_trace_with_stacks_shapes_and_memory(self):
        trace = k.trace(k.training(4))
        trace["deviceProperties"] = [{"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132}]
        self.assert_opens_alike(self.write("train.json", trace), "--step=3")

    def test_other_formats(self):
        for target in "xla", "nsys", "rocpd":
            with self.subTest(target):
                self.assert_opens_alike(self.write(f"{target}.input", seeds.SEEDS[target]()[0]))

    def test_as_the_base_of_a_gate(self):
        Job().write(self, "old"), Job(slow=1).write(self, "new")
        self.summarize("old", to="old.opscope")
        self.opscope("diff", "old.opscope", "old", "--fail_over=1")
        verdicts = [
            self.opscope("diff", base, "new", "--fail_over=5", status=3).stdout.splitlines()[0]
            for base in ("old.opscope", "old")
        ]
        self.assertEqual(verdicts[0], verdicts[1])

    def test_version_1(self):
        """It holds Job(slow=3), and k.training() on rank 0 after the last step. Never remake it."""
        path, job = str(VERSION_1), Job(slow=3)
        for rank, wait in enumerate(job.waits):
            rows = self.rows("op", path, f"--rank={rank}", "--step=all", "--select=wait_micros")
            self.assertEqual(rows[ROOT]["total_wait_micros"], wait)
        rows = self.rows("op", path, "--step=all", "--select=micros,float_ops,bytes,live_bytes")
        self.assertEqual(rows["aten::mm"]["accelerator_micros"], 6 * 9 * 500 + 9 * 300)
        self.assertEqual([rows["aten::addmm"][key] for key in ("float_ops", "bytes")], [2048, 256])
        self.assertEqual(rows["aten::addmm"]["live_bytes"], 128)
        self.assertIn("train.py:10:fit", self.rows("code", path, "--step=all"))
        step = self.rows("op", path, "--step=2", "--select=critical_micros")[ROOT]
        self.assertEqual(step["total_critical_micros"], 3137)
        self.assertEqual(len(self.json("collectives", path)["collectives"]), 5)
        self.assertEqual(self.json("steps", path, "--rank=3")["steps"][0]["compute_micros"], 2400)
        self.assertIn("rank 3 straggles by 900 us", str(self.advice(path)))
        self.assertIn("exposed_communication", str(self.advice(path)))


class Merging(Summaries):
    def setUp(self):
        super().setUp()
        Job(slow=3).write(self)
        self.whole = self.summarize("job")
        self.parts = [f"parts/{host}.opscope" for host in range(3)]
        for host, part in enumerate(self.parts):
            self.summarize(f"job/host{host}", to=part)

    def test_any_grouping_and_order(self):
        a, b, c = self.parts
        self.assertEqual(self.summarize("parts", to="x"), self.whole)
        self.summarize(c, a, to="y")
        self.assertEqual(self.summarize(b, "y", to="x"), self.whole)
        self.assertEqual(self.summarize("y", "job/host1", to="x"), self.whole)
        joined = b"".join((self.folder / part).read_bytes() for part in (c, b, a))
        wanted = self.table("op", "job", "--select=micros,wait_micros")
        for paths in ["parts"], [c, "job/host0", b], [self.write("cat", gzip.compress(joined))]:
            self.assertEqual(self.table("op", *paths, "--select=micros,wait_micros"), wanted)

    def test_a_recording_given_twice_counts_once(self):
        shutil.copy(self.folder / "job/host0/rank1.json", self.folder / "copy.json")
        wanted = self.opscope("op", "job", "--output=csv").stdout
        for again in self.parts[0], "made/job.opscope", "copy.json":
            done = self.opscope("op", "made/job.opscope", again, "--output=csv")
            self.assertEqual(done.stdout, wanted)
            self.assertIn("given twice", done.stderr)
        done = self.opscope("summarize", "job", "job/host1", "parts", "--output=x")
        self.assertIn("given twice", done.stderr)
        self.assertEqual((self.folder / "x").read_bytes(), self.whole)

    def test_a_process_s_recordings_stay_in_order_of_time(self):
        for name, start, length in ("b", 0, 100), ("a", 1000, 300):
            events = [k.step(1, start, length), k.op("aten::mm", start, length)]
            self.write(f"twice/{name}.json", k.trace(events, 0))
        self.summarize("twice")
        steps = self.json("info", "made/job.opscope")["steps"]
        self.assertEqual([(step["step"], step["micros"]) for step in steps], [(1, 100), (2, 300)])

    def test_beside_its_traces_it_is_passed_over(self):
        for _ in range(2):
            self.assertEqual(self.summarize("job", to="job/all.opscope"), self.whole)
        self.assertEqual(self.opscope("op", "job").stderr, "")

    def test_what_needs_events_reads_the_traces_again(self):
        needy = "--what_if=aten::mm=0.5", "--time_range=0ms..1ms", "--step_marker=aten::mm"
        for option in needy:
            self.assertEqual(self.table("op", "parts", option), self.table("op", "job", option))
        self.write("job/host2/rank5.json", Job(steps=2).trace(5))
        self.assertIn("rank5.json: has changed", self.refused("op", "parts", needy[0]))
        shutil.rmtree(self.folder / "job")
        for option in *needy, "--output=timeline":
            self.assertRegex(self.refused("op", "parts", option), "holds no events.*rank0.json")

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_the_manual_s_recipe_for_gnu_parallel(self):
        shutil.rmtree(self.folder / "parts")
        os.rename(self.folder / "job", self.folder / "logs")
        [recipe] = re.findall(r"^\.Dl (parallel .*)", (SOURCE / "man/opscope.1").read_text(), re.M)
        env = dict(self.env, PATH=f"{os.path.dirname(OPSCOPE)}:{os.environ['PATH']}")
        subprocess.run(recipe, shell=True, cwd=self.folder, env=env, check=True, timeout=120)
        self.assertEqual(len(os.listdir(self.folder / "parts")), 3)
        self.assertEqual(self.advice("parts/"), self.advice("logs"))


class Damage(Summaries):
    def setUp(self):
        super().setUp()
        self.sound = self.summarize(self.write("a.json", k.trace(k.training())))

    def test_cut_corrupt_and_newer(self):
        sound = self.sound
        for size in 5, 19, 20, len(sound) // 2, len(sound) - 1:
            self.assertIn("cut short", self.refused("op", self.write("x", sound[:size])))
        for at in 21, len(sound) // 2, len(sound) - 1:
            flipped = sound[:at] + bytes([sound[at] ^ 4]) + sound[at:][1:]
            self.assertIn("checksum", self.refused("op", self.write("x", flipped)))
        newer = sound[:8] + b"\2" + sound[9:]
        self.assertIn("version 2", self.refused("op", self.write("x", newer)))
        self.assertIn("not the start", self.refused("op", self.write("x", sound + b"\n")))
        garbled = sound[:-40] + bytes(36)
        garbled += zlib.crc32(garbled).to_bytes(4, "little")
        self.assertIn("corrupt", self.refused("op", self.write("x", garbled)))

    def test_one_bad_part_spoils_a_folder(self):
        self.write("made/b.opscope", self.sound[:50])
        self.assertIn("b.opscope: the summary is cut short", self.refused("op", "made"))

    def test_a_killed_or_failed_writer_leaves_the_old_file(self):
        command = [OPSCOPE, "summarize", "-", "--output=made/job.opscope"]
        for ending in signal.SIGTERM, signal.SIGKILL:
            with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE) as writer:
                writer.stdin.write(b'{"traceEvents": [' + b" " * 500_000)
                writer.stdin.flush()
                writer.send_signal(ending)
                self.assertEqual(writer.wait(), -ending)
        self.refused("summarize", self.write("bad.json", "{"), "--output=made/job.opscope")
        self.assertEqual((self.folder / "made/job.opscope").read_bytes(), self.sound)
        self.assertEqual(os.listdir(self.folder / "made"), ["job.opscope"])

    def test_usage(self):
        self.assertIn("--output=FILE", self.refused("summarize", "a.json", status=2))
        said = self.refused("summarize", "a.json", "--rank=1", "--output=x", status=2)
        self.assertIn("--rank", said)
        self.assertIn("is an input", self.refused("summarize", "a.json", "--output=a.json"))
        self.assertEqual(len(self.table("op", "a.json")), len(self.table("op", "made")))


if __name__ == "__main__":
    main()
