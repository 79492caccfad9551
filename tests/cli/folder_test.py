"""Finding the profile among files, folders and pipes."""

import gzip
import json
import os

from fixtures import kineto, tf_files, xspace
from fixtures.wire import field
from harness import ROOT, Case, main


def torch(length, step=0, rank=None):
    events = [kineto.step(step, 0, length), kineto.op("aten::mm", 0, length)]
    return json.dumps(kineto.trace(events, rank)).encode()


def space(length):
    return xspace.host([xspace.event("fc/MatMul:MatMul", 0, length)])


class Folders(Case):
    def total(self, *args):
        return self.rows("op", *args)[ROOT]["total_micros"]

    def test_the_newest_run_goes_by_its_name(self):
        self.write("logs/plugins/profile/2026_01_10_09_00_00/host.xplane.pb", space(20))
        older = self.write("logs/plugins/profile/2026_01_09_23_00_00/host.xplane.pb", space(10))
        os.utime(self.folder / older, (4e9, 4e9))
        self.write("logs/graph.pb", tf_files.GRAPH)
        self.write("logs/notes.txt", "not a profile")
        self.assertEqual(self.total("logs"), 20)
        self.assertIn("2 runs; opened the newest", self.opscope("logs").stderr)

    def test_one_run_in_two_forms_counts_once(self):
        self.write("run/host.xplane.pb", space(10))
        self.write("run/host.trace.json.gz", gzip.compress(torch(99)))
        self.write("copy/a.json", torch(7))
        self.write("copy/a.json.gz", gzip.compress(torch(7)))
        self.assertEqual(self.total("run"), 10)
        self.assertEqual(self.total("run/host.trace.json.gz", "run/host.xplane.pb"), 10)
        self.assertEqual(self.total("copy", "copy/a.json"), 7)

    def test_ranks_add_up_and_can_be_chosen(self):
        self.write("logs/b.json", torch(10, rank=0))
        self.write("logs/a.json", torch(30, rank=1))
        self.assertEqual([self.total("logs", f"--rank={r}") for r in ("all", 0, 1)], [40, 10, 30])
        info = self.json("info", "logs", "--rank=0")
        self.assertEqual([(s["step"], s["micros"]) for s in info["steps"]], [(0, 10)])
        self.assertEqual([device["name"] for device in info["devices"]], ["rank0/cpu"])

    def test_a_workers_recordings_are_one_rank_and_earlier_runs_are_passed_over(self):
        for rank in range(2):
            for pid, time, step, length in (10, 1, 3, 999), (20, 2, 3, 10), (20, 3, 8, 30):
                name = f"logs/host_{pid + rank}.170000000000{time}.pt.trace.json"
                self.write(name, torch(length * (rank + 1), step, rank))
        self.assertEqual([self.total("logs", f"--rank={r}") for r in ("all", 0, 1)], [60, 20, 40])
        done = self.opscope("info", "logs")
        self.assertIn("2 steps, 2 ranks", done.stdout)
        self.assertEqual(
            done.stderr,
            "opscope: warning: logs: opened the newest run, and passed over 2 earlier traces\n",
        )

    def test_recordings_of_no_rank_and_different_steps_are_one_worker(self):
        self.write("logs/a.json", torch(10, step=2))
        self.write("logs/b.json", torch(30, step=6))
        done = self.opscope("op", "logs")
        self.assertIn("logs: op view, mean of 2 steps, 20.0 us wall\n", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_runs_that_are_added_up_get_a_warning(self):
        self.write("logs/a.json", torch(10, rank=0))
        self.write("logs/b.json", torch(30, rank=0))
        self.assertIn("hold the same steps", self.opscope("logs").stderr)
        self.assertEqual(self.total("logs", "--rank=1"), 30)

    def test_an_idle_host_is_passed_over(self):
        self.write("run/a.xplane.pb", xspace.host([]))
        self.assertIn("nothing was recorded", self.refused("run"))
        self.write("run/b.xplane.pb", space(10))
        self.assertEqual(self.total("run"), 10)
        self.assertIn("passed over run/a.xplane.pb", self.opscope("run").stderr)

    def test_steps_are_in_natural_order(self):
        for n in range(1200):
            ran = [tf_files.ran("x", 1, n + 1)]
            self.write(f"run/run_meta_{n}", tf_files.run_meta({tf_files.CPU: ran}))
        steps = self.json("info", "run")["steps"]
        self.assertEqual([step["micros"] for step in steps], list(range(1, 1201)))

    def test_two_graphs_are_ambiguous(self):
        self.write("run/a.pb", tf_files.GRAPH)
        self.write("run/b.pb", tf_files.GRAPH)
        self.assertIn("run: is ambiguous, with several graphs (a.pb, b.pb)", self.refused("run"))

    def test_a_folder_without_a_profile_says_why(self):
        self.write("empty/notes.txt", "hello")
        self.write("logs/plugins/profile/run/host.xplane.pb", b"")
        self.assertIn("empty: no profile in this folder", self.refused("empty"))
        self.assertIn("host.xplane.pb: is empty", self.refused("logs"))

    def test_unlike_files_are_not_added_up(self):
        self.write("a.json", torch(1))
        self.write("graph.pb", tf_files.GRAPH)
        self.assertIn("cannot be opened as one", self.refused("a.json", "graph.pb", status=2))

    def test_runs_with_no_time_in_their_names_go_by_their_files_dates(self):
        for name, length, date in ("a", 10, 1e9), ("b", 20, 3e9), ("c", 30, 2e9):
            path = self.write(f"logs/{name}/host.xplane.pb", space(length))
            os.utime(self.folder / path, (date, date))
        self.assertEqual(self.total("logs"), 20)


class Inputs(Case):
    def test_pipes(self):
        for content in torch(10), space(10), gzip.compress(space(10)):
            for path in "-", "/dev/stdin":
                self.assertEqual(self.rows("op", path, stdin=content)[ROOT]["total_micros"], 10)
        self.assertEqual(self.refused("-"), "opscope: standard input: is empty\n")

    def test_known_formats_are_refused_by_name(self):
        clock = field(1, field(1, 6), field(2, 99))
        clocks = field(1, field(6, clock), field(3, 9999), field(10, 1))
        event = field(1, field(8, 1000), field(11, field(9, 1), field(23, "a")), field(10, 1))
        for content, name in (
            (clocks + event * 3, "no slices"),
            (gzip.compress(event * 3), "no slices"),
            (b"PK\x03\x04\x14\0\0\0", "zip"),
            (b"\x28\xb5\x2f\xfd\x04X", "zstd"),
            (b"NVIDIA Tegra Profiler Report 2025@1", "Nsight Systems"),
            (b"NVR\0\x02\0\0\0", "Nsight Compute"),
            (b"SQLite format 3\0", "SQLite"),
            (bytes.fromhex("83af70d10d884a3f") + bytes(56), "Riegeli"),
            (gzip.compress(b"trace.json".ljust(257, b"\0") + b"ustar\x0000"), "tar"),
            (gzip.compress(gzip.compress(torch(1))), "gzipped twice"),
            (torch(1).decode().encode("utf-16"), "is not a profile"),
            (b"```json\n" + torch(1), "other text before"),
            (b"hello\n", "is not a profile"),
        ):
            with self.subTest(name):
                said = self.refused(self.write("file", content))
                self.assertRegex(said, f"^opscope: file: .*{name}")

    def test_the_format_can_be_named(self):
        self.write("a", space(10))
        self.assertEqual(self.json("info", "a", "--format=xspace")["format"], "xspace")
        self.assertIn("the formats are trace, ", self.refused("a", "--format=xml", status=2))


if __name__ == "__main__":
    main()
