"""Which files of a folder make up a job's newest run, and which ranks they are."""

import gzip
import json
import os
import random

from fixtures import kineto as k, xspace
from harness import ROOT, Case, main

HOUR = 3_600_000_000


def work(length, at=0, pid=9, op="aten::mm", steps=(1,)):
    """In each step, or once with none, an op whose kernel takes `length`."""
    events = []
    for n, number in enumerate(steps or [None]):
        t = at + 10_000 * n
        host = [k.op(op, t + 1, 8), k.call(n + 1, t + 2, 3)]
        host += [] if number is None else [k.step(number, t, length + 20)]
        events += [k.kernel("gemm", n + 1, t + 10, length), *(dict(e, pid=pid) for e in host)]
    return events


def trace(events, rank, world=2, **more):
    job = {} if rank is None else {"distributedInfo": {"world_size": world, "rank": rank}}
    return {"schemaVersion": 1, **job, "traceEvents": events, **more}


def labelled(label, events):
    return [dict(event, pid=f"[{label}] {event['pid']}") for event in events]


class Job(Case):
    def rank(self, name, rank, length, world=2, at=0, pid=None, **options):
        events = work(length, at, 100 + (rank or 0) if pid is None else pid, **options)
        return self.write(name, trace(events, rank, world))

    def time(self, *args):
        return self.rows("op", *args, "--step=all")[ROOT]["total_accelerator_micros"]

    def said(self, *args):
        return self.opscope("info", *args).stderr


class TwoRuns(Job):
    def test_the_later_process_of_each_rank_is_opened_whatever_the_names_and_dates(self):
        for rank in range(2):
            self.rank(f"logs/a{rank}.json", rank, 10 + rank, at=HOUR, pid=70 + rank)
            self.rank(f"logs/z{rank}.json", rank, 500)
        self.assertEqual([self.time("logs", f"--rank={r}") for r in ("all", 0, 1)], [21, 10, 11])
        self.assertIn("passed over 2 earlier traces", self.said("logs"))

    def test_the_base_time_counts_even_at_the_end_of_a_long_file(self):
        for name, length, at, base in ("new", 10, 0, 9 * 10**15), ("old", 500, HOUR, 10**15):
            events = work(length, at, pid=length) + [k.op("pad", at + 9000, 0)] * 3000
            events = [dict(e, ts=e["ts"] - k.EPOCH + 5) for e in events]
            text = json.dumps(trace(events, 0, 1, baseTimeNanoseconds=base))
            self.write(f"logs/{name}.json.gz", gzip.compress(text.encode()))
        self.assertEqual(self.time("logs"), 10)

    def test_an_old_rank_does_not_stand_in_for_a_missing_one(self):
        for rank in range(3):
            self.rank(f"logs/old{rank}.json", rank, 500, world=3)
        for rank in 0, 2:
            self.rank(f"logs/new{rank}.json", rank, 10, world=3, at=HOUR, pid=70 + rank)
        self.assertEqual(self.time("logs"), 20)
        self.assertIn("holds 2 of 3 ranks; it lacks rank 1\n", self.said("logs"))

    def test_a_rank_that_only_the_new_run_recorded_is_kept(self):
        self.rank("logs/old0.json", 0, 500)
        for rank in range(2):
            self.rank(f"logs/new{rank}.json", rank, 10, at=HOUR - 900 * rank, pid=70 + rank)
        self.assertEqual(self.time("logs"), 20)

    def test_an_earlier_run_of_another_size_is_passed_over_whole(self):
        for rank in range(4):
            self.rank(f"logs/old{rank}.json", rank, 500, world=4)
        for rank in range(2):
            self.rank(f"logs/new{rank}.json", rank, 10, at=HOUR, pid=70 + rank)
        self.assertEqual(self.time("logs"), 20)
        self.assertNotIn("lacks", self.said("logs"))

    def test_hosts_whose_clocks_differ(self):
        for rank, clock in enumerate((0, 50 * HOUR)):
            self.rank(f"logs/old{rank}.json", rank, 500, at=clock)
            self.rank(f"logs/new{rank}.json", rank, 10, at=clock + HOUR, pid=70 + rank)
        self.assertEqual(self.time("logs"), 20)

    def test_replicas_that_count_their_ranks_alike_are_not_earlier_runs(self):
        for replica in range(2):
            self.rank(f"logs/7-TP-0-DP-{replica}.trace.json", 0, 10, world=1, pid=70 + replica)
        self.assertEqual(self.time("logs"), 20)


class Subfolders(Job):
    def test_a_folder_for_each_host_at_any_depth(self):
        for rank, folder in enumerate(["a", "a", "b/x/y", "c/z", "c/z"]):
            self.rank(f"job/{folder}/{rank}.json", rank, 10 + rank, world=5)
        self.assertEqual([self.time("job"), self.time("job", "--rank=2")], [60, 12])
        self.assertEqual(self.said("job"), "")

    def test_ranks_beside_subfolders_of_more(self):
        self.rank("job/trace.json", 0, 10)
        self.rank("job/worker/trace.json", 1, 20)
        self.assertEqual(self.time("job"), 30)

    def test_folders_that_repeat_a_rank_are_separate_runs(self):
        for layout in "{step}/{rank}", "{rank}/{step}":
            for rank in range(2):
                for step, length, at in ("iteration_9", 10, HOUR), ("iteration_10", 500, 0):
                    folder = layout.format(step=step, rank=f"r{rank}")
                    self.rank(f"{layout[1]}/{folder}/trace.json", rank, length, at=at)
            self.assertEqual(self.time(layout[1]), 20)
            self.assertIn("holds several runs; opened the newest", self.said(layout[1]))

    def test_a_host_that_the_newest_run_lacks_is_missing(self):
        for run, at, ranks in ("monday", 0, (0, 1)), ("friday", HOUR, (0,)):
            for rank in ranks:
                self.rank(f"logs/{run}/node{rank}/trace.json", rank, 10 if at else 500, at=at)
        self.assertEqual(self.time("logs"), 10)
        self.assertIn("lacks rank 1", self.said("logs"))

    def test_a_front_end_in_a_folder_of_its_own(self):
        self.rank("job/api/h_5.async_llm.1700000000.pt.trace.json", None, 1, at=50)
        for rank in range(2):
            self.rank(f"job/w{rank}/trace.json", rank, 10)
        self.assertEqual([self.time("job"), self.time("job", "--rank=0")], [21, 10])

    def test_hosts_whose_xspaces_are_named_a_second_apart(self):
        for time, host, length in ("09_00_59", "a", 1), ("09_01_00", "b", 2), ("08_00_00", "c", 4):
            content = xspace.host([xspace.event("fc:MatMul", 0, length)])
            self.write(f"logs/plugins/profile/2026_01_10_{time}/{host}.xplane.pb", content)
        self.assertEqual(self.rows("op", "logs")["MatMul"]["micros"], 3)


class Newest(Case):
    def run_of(self, name, length, date):
        content = xspace.host([xspace.event("fc:MatMul", 0, length)])
        path = self.write(f"logs/plugins/profile/{name}/host.xplane.pb", content)
        os.utime(self.folder / path, (date, date))

    def test_a_name_that_only_starts_like_a_time_is_none(self):
        self.run_of("2048-wide", 1, 1e9)
        self.run_of("20-layers", 2, 1e9 + 0.5)
        self.assertEqual(self.rows("op", "logs")["MatMul"]["micros"], 2)

    def test_of_thousands_of_runs(self):
        for n in range(2100):
            self.run_of(f"run{n}", n + 1, 1e9 + (n != 17) * -n)
        os.utime(self.folder / "logs/plugins/profile/run17/host.xplane.pb", (2e9, 2e9))
        self.assertEqual(self.rows("op", "logs")["MatMul"]["micros"], 18)


class Missing(Job):
    def job(self, folder, ranks, world=8, length=100):
        for rank in ranks:
            self.rank(f"{folder}/{rank}.json", rank, length, world)

    def test_they_are_named(self):
        self.job("job", (0, 2, 6))
        self.write("job/7.json", b"")
        self.assertIn("job: holds 3 of 8 ranks; it lacks ranks 1, 3-5, 7\n", self.said("job"))
        self.assertEqual(self.said("job/2.json"), "")

    def test_the_gate_gives_no_verdict_if_either_side_lacks_one(self):
        self.job("whole", range(4), 4)
        self.job("part", (0, 1, 2), 4)
        for sides in ("whole", "part"), ("part", "whole"):
            said = self.refused("diff", *sides, "--fail_over=5")
            self.assertIn("no verdict: part lacks rank 3, which whole has", said)
        self.opscope("diff", "whole", "part", "--fail_over=5", "--rank=1")
        self.opscope("diff", "whole", "part")

    def test_the_gate_judges_the_same_ranks_and_jobs_of_other_sizes(self):
        self.job("old", (0, 4))
        self.job("slow", (0, 4), length=200)
        self.job("small", (0, 1), 2)
        self.opscope("diff", "old", "slow", "--fail_over=5", status=3)
        self.opscope("diff", "old", "small", "--fail_over=5")

    def test_a_rank_whose_file_holds_no_event_is_missing(self):
        self.job("whole", range(3), 3)
        self.job("part", (0, 2), 3)
        for content in trace([], 1, 3), json.dumps(trace(work(9), 1, 3))[:99]:
            self.write("part/1.json", content)
            self.assertIn("lacks rank 1", self.refused("diff", "whole", "part", "--fail_over=5"))


class Servers(Job):
    def alarms(self, folder):
        return [f["checker"] for f in self.json("advise", folder)["findings"]]

    def test_a_front_end_takes_no_ranks_number_and_is_no_straggler(self):
        self.rank("job/a.json", None, 9000, steps=())
        for rank in range(2):
            self.rank(f"job/w{rank}.json", rank, 100 + rank, steps=())
        self.assertEqual([self.time("job", f"--rank={r}") for r in range(3)], [100, 101, 9000])
        self.assertNotIn("straggler", self.alarms("job"))
        self.assertEqual(self.said("job"), "")

    def test_stages_are_one_rank_and_are_not_compared(self):
        for rank in range(2):
            self.rank(f"job/7-TP-{rank}-EXTEND.json", rank, 5000, steps=())
            self.rank(f"job/7-TP-{rank}-DECODE.json", rank, 100, at=50_000, steps=())
        self.assertEqual(self.time("job", "--rank=1"), 5100)
        self.assertEqual(self.said("job"), "")
        self.assertNotIn("straggler", self.alarms("job"))
        (self.folder / "job/7-TP-0-EXTEND.json").unlink()
        self.assertNotIn("straggler", self.alarms("job"))

    def test_the_iterations_of_stages_are_numbered_on(self):
        for stage, at, length in ("EXTEND", 0, 500), ("DECODE", 50_000, 100):
            events = work(10, at, steps=()) + [
                k.annotation(f"step[{stage} bs=1]", at + 1000 * n, length) for n in range(2)
            ]
            self.write(f"job/7-TP-0-{stage}.json", trace(events, 0, 1))
        steps = self.json("info", "job")["steps"]
        self.assertEqual([step["micros"] for step in steps], [500, 500, 100, 100])
        self.assertEqual(self.said("job"), "")

    def parts(self):
        ops = "aten::mm", "aten::add", "aten::bmm"
        return [work(10**n, pid=100 + n, op=op) for n, op in enumerate(ops)]

    def merged(self, labels=("TP00", "TP01", "TP02")):
        events = sum((labelled(label, part) for label, part in zip(labels, self.parts())), [])
        random.Random(1).shuffle(events)
        return trace(events, 0, 3)

    def test_each_label_of_a_merged_trace_is_a_rank(self):
        for labels in (
            ("TP00", "TP01", "TP02"),
            ("TP00-PP00", "TP00-PP01", "TP00-PP02"),
            ("TP00-DP00-EP00", "TP01-DP00-EP01", "TP00-DP01-EP00"),
        ):
            name = self.write("merged.json", self.merged(labels))
            rows = self.rows("op", name)
            times = [rows["aten::" + op]["accelerator_micros"] for op in ("mm", "add", "bmm")]
            self.assertEqual(times, [1, 10, 100])
            self.assertEqual([self.time(name, f"--rank={r}") for r in range(3)], [1, 10, 100])

    def test_a_merged_trace_of_too_many_ranks_is_refused(self):
        events = [dict(k.op("aten::mm", 1, 8), pid=f"[TP{n:02}] 9") for n in range(65536)]
        done = self.opscope("op", self.write("merged.json", trace(events, 0, 3)), status=1)
        self.assertIn("merged.json: over the limit of 65,535 ranks", done.stderr)

    def test_a_merged_trace_beside_its_parts_counts_once(self):
        self.write("job/merged-17.5.trace.json", self.merged())
        for rank, part in enumerate(self.parts()):
            self.write(f"job/17.5-TP-{rank}.trace.json", trace(part, rank, 3))
            self.assertEqual(self.time("job"), 111)
            self.assertEqual(self.said("job"), "")

    def test_a_merged_trace_of_an_earlier_run(self):
        self.write("job/merged-1.trace.json", self.merged())
        for rank in range(3):
            self.rank(f"job/2-TP-{rank}.trace.json", rank, 7, world=3, at=HOUR, pid=70 + rank)
        self.assertEqual(self.time("job"), 21)
        self.assertIn("1 earlier trace", self.said("job"))

    def test_a_front_end_is_no_step_of_the_workers(self):
        self.write("job/a.json", trace([k.op("aten::cat", 0, 90_000)], None))
        for rank in range(2):
            self.rank(f"job/w{rank}.json", rank, 100, steps=(3, 4))
        self.assertEqual([step["micros"] for step in self.json("info", "job")["steps"]], [120] * 2)
        self.assertEqual(self.rows("op", "job")[ROOT]["total_accelerator_micros"], 200)
        self.assertEqual(self.rows("op", "job", "--step=all")["aten::cat"]["micros"], 90_000)
        for command in "advise", "op":
            self.opscope(command, "job", "--rank=2")

    def test_a_stage_of_one_iteration_is_a_step_of_its_own(self):
        for stage, at, count in ("DECODE", 0, 2), ("EXTEND", 50_000, 1):
            events = [k.annotation(f"step[{stage}]", at + 1000 * n, 100) for n in range(count)]
            self.write(f"job/7-TP-0-{stage}.json", trace(work(10, at, steps=()) + events, 0, 1))
        self.assertEqual([step["step"] for step in self.json("info", "job")["steps"]], [0, 1, 2])


if __name__ == "__main__":
    main()
