"""Collectives across ranks, and the rank that the others wait for."""

import json
import os
import random

from driver import ENTER, ESCAPE, ScreenCase, click
from fixtures import kineto as k
from fixtures.job import KERNEL, Job
from harness import ROOT, Case, main


def nccl(serial, start, length, **args):
    """A collective whose kernel says what it is, as in recent PyTorch."""
    facts = {"Collective name": "allreduce", "Process Group Name": "0", "Group size": 2, **args}
    kernel = k.kernel(KERNEL, serial, start, length)
    kernel["args"].update(facts)
    return [k.op("c10d::op", start - 9, 8), k.call(serial, start - 8, 4), kernel]


class Ranks(Case):
    def write_ranks(self, *ranks):
        for rank, events in enumerate(ranks):
            self.write(f"job/{rank}.json", k.trace([k.step(1, 0, 10_000), *events], rank))

    def wait(self, rank):
        rows = self.rows("op", "job", f"--rank={rank}", "--step=all", "--select=wait_micros")
        return rows[ROOT]["total_wait_micros"]

    def collectives(self, *args):
        return self.json("collectives", "job", *args)["collectives"]

    def straggler(self, *args):
        findings = self.json("advise", "job", *args)["findings"]
        return next((f for f in findings if f["checker"] == "straggler"), None)


class Waits(Ranks):
    def test_each_rank_waits_as_long_as_it_did(self):
        job = Job(slow=3).write(self)
        self.assertEqual([self.wait(rank) for rank in range(6)], job.waits)
        for view in "scope", "op":
            rows = self.rows(view, "job", "--step=all", "--select=wait_micros")
            self.assertEqual(rows[ROOT]["total_wait_micros"], sum(job.waits))

    def test_the_table(self):
        Job(slow=3).write(self)
        rows = {row["group"]: row for row in self.collectives()}
        self.assertEqual(sorted(rows), ["d0", "d1", "t0", "t2", "t4"])
        figures = {"kind": "all_reduce", "ranks": 2, "bytes": 2_000_000, "count": 3}
        figures |= {"transfer_micros": 300, "wait_micros": 900, "bus_gigabytes_per_second": 20}
        figures |= {"last_rank": 3, "last_percent": 100, "hidden_percent": 0}
        self.assertEqual({key: rows["t2"][key] for key in figures}, figures)
        self.assertEqual((rows["d0"]["last_rank"], rows["d0"]["wait_micros"]), (2, 1800))
        self.assertAlmostEqual(rows["d0"]["bus_gigabytes_per_second"], 20 * 4 / 3, 2)
        own = {row["group"]: row for row in self.collectives("--rank=2", "--step=all")}
        self.assertEqual(sorted(own), ["d0", "t2"])
        self.assertEqual((own["t2"]["count"], own["t2"]["wait_micros"]), (9, 2700))

    def test_bandwidth_is_of_the_whole_buffer(self):
        for name, sent, got, rate in (
            ("allreduce", 4000, 4000, 0.24),
            ("_allgather_base", 1000, 4000, 0.12),
            ("_reduce_scatter_base", 4000, 1000, 0.12),
            ("all_to_allv", 4000, 4000, 0.12),
            ("broadcast", 4000, 4000, 0.16),
        ):
            facts = {"Collective name": name, "In msg nelems": sent, "Out msg nelems": got}
            facts |= {"dtype": "Float", "Group size": 4}
            self.write_ranks(nccl(1, 100, 100, **facts), nccl(1, 100, 700, **facts))
            self.assertEqual(self.collectives()[0]["bus_gigabytes_per_second"], rate, name)

    def test_compute_hides_a_share(self):
        compute = [k.call(9, 10, 2), {**k.kernel("gemm", 9, 50, 150), "tid": 8}]
        self.write_ranks(nccl(1, 100, 400) + compute)
        [row] = self.collectives()
        self.assertEqual((round(row["hidden_percent"]), row["wait_micros"]), (25, None))

    def test_sequence_numbers_win_over_places(self):
        early = nccl(1, 100, 900, Seq=7) + nccl(2, 2000, 300, Seq=8)
        self.write_ranks(early, nccl(1, 100, 100, Seq=8) + nccl(2, 2000, 50, Seq=9))
        self.assertEqual((self.wait(0), self.wait(1)), (200, 0))

    def test_counts_that_differ_are_told(self):
        self.write_ranks(nccl(1, 100, 900) + nccl(2, 2000, 300), nccl(1, 100, 100))
        self.assertIn("different counts", self.opscope("collectives", "job").stderr)
        self.assertEqual(self.wait(0), 800)

    def test_ranks_that_recorded_different_steps_meet_in_those_they_share(self):
        later = [k.step(2, 10_000, 10_000), *nccl(2, 11_000, 500)]
        self.write_ranks(nccl(1, 100, 900) + later)
        self.write("job/1.json", k.trace([k.step(2, 0, 10_000), *nccl(1, 100, 100)], 1))
        self.assertEqual((self.wait(0), self.opscope("collectives", "job").stderr), (400, ""))

    def test_gloo(self):
        def reduce(start, length):
            shapes = {"Input Dims": [[500]], "Input type": ["double"]}
            return [k.event("user_annotation", "gloo:all_reduce", start, length, shapes, tid=2)]

        self.write_ranks(reduce(100, 5000), reduce(5000, 100))
        [row] = self.collectives()
        self.assertEqual((row["bytes"], row["wait_micros"], row["last_rank"]), (4000, 4900, 1))

    def test_a_profile_with_none(self):
        self.write_ranks([k.op("aten::mm", 1, 5)])
        self.assertIn("holds no collectives", self.refused("collectives", "job"))


class Stragglers(Ranks):
    def test_the_first_cause_is_found_through_two_groups(self):
        for slow, cause, word in (3, "kernel", "aten::mm"), (4, "input", "input is slow"):
            Job(slow=slow, cause=cause).write(self)
            finding = self.straggler()
            self.assertRegex(finding["message"], f"^rank {slow} straggles by 900 us.*{word}")
            self.assertNotIn("Also late", finding["message"])
            rows = self.json("steps", "job")["steps"]
            self.assertEqual([row["rank"] for row in rows if row["straggler"]], [slow] * 3)

    def test_a_small_lead_counts_among_many(self):
        Job(slow=1, by=30).write(self)
        self.assertIn("rank 1 straggles by 90.0 us", self.straggler()["message"])

    def test_a_sound_job(self):
        for by in 0, 10:
            Job(slow=1, by=by).write(self)
            self.assertIsNone(self.straggler())

    def test_a_rank_with_other_work_is_none(self):
        def rank(op, work):
            compute = [k.op(op, 1, 8), k.call(9, 2, 2), k.kernel(op, 9, 20, work)]
            return compute + nccl(1, 30 + work, 9000 - work)

        self.write_ranks(rank("aten::mm", 2000), rank("aten::mm", 2000), rank("aten::mm", 8000))
        self.assertIn("rank 2", self.straggler()["message"])
        self.write_ranks(rank("aten::mm", 2000), rank("aten::mm", 2000), rank("aten::sort", 8000))
        self.assertIsNone(self.straggler())

    def test_a_longer_pipeline_stage_is_none(self):
        def rank(stage, work):
            compute = [k.op("aten::mm", 1, 8), k.call(9, 2, 2), k.kernel("gemm", 9, 20, work)]
            sizes = {"In msg nelems": 10**6, "dtype": "Float"}
            return [
                *compute,
                *nccl(1, 30 + work, 100, **sizes, **{"Collective name": "send"}),
                *nccl(2, 140 + work, 100, **sizes, **{"Process Group Name": f"stage{stage}"}),
                *nccl(3, 250 + work, 9000 - work, **{"In msg nelems": 1, "dtype": "Float"}),
            ]

        self.write_ranks(*(rank(stage, 8000 if stage == 2 else 2000) for stage in [0, 1, 2] * 2))
        self.assertIsNone(self.straggler())


class Loading(Ranks):
    def test_one_rank_reads_no_other_file(self):
        job = Job().write(self)
        self.write("job/host0/rank0.json", json.dumps(job.trace(0))[:-300])
        self.assertEqual(self.opscope("op", "job", "--rank=3").stderr, "")
        self.assertIn("rank0.json", self.opscope("advise", "job", "--rank=3").stderr)
        self.assertIn("the ranks are: 0, 1", self.refused("op", "job", "--rank=9", status=2))

    def test_what_needs_the_events_of_many_ranks_gets_them(self):
        Job(world=10).write(self)
        self.opscope("op", "job", "--output=timeline:outfile=all.json")
        events = json.loads((self.folder / "all.json").read_text())["traceEvents"]
        self.assertEqual(sum(event.get("name") == "gemm" for event in events), 10 * 3 * 3)
        rows = self.rows("op", "job", "--what_if=aten::mm=0.5", "--select=critical_micros")
        self.assertEqual(rows["aten::mm"]["critical_micros"] // 100, 7)


class Explorer(ScreenCase):
    def test_the_heat_map_opens_on_the_straggler_and_enter_compares_it(self):
        Job(slow=3).write(self)
        heat, compared = self.screens(["job"], "0", ENTER)
        self.assertRegex(heat, r"all steps (·+ ){3}▶█+ (·+ ){1}·+\n")
        self.assertIn("rank 3 holds the others up by 900 us", heat)
        self.assertRegex(compared, r"rank3 vs rank\d")
        self.assertRegex(compared, r"aten::mm .* \+900 us")

    def test_many_ranks_and_steps_share_cells(self):
        Job(world=40, steps=12, slow=27).write(self)
        heat, beside, zoomed = self.screens(["job"], "0", "jl", "+++h", size="40 12")
        self.assertRegex(heat, "all steps ·{13}▶·{6}\n")
        self.assertRegex(beside, r"rank 2[89], step \d")
        self.assertIn("rank 27, step", zoomed)

    def test_collectives_follow_the_rank(self):
        Job(slow=3).write(self)
        every, one = self.screens(["job"], "9", ":set rank 2" + ENTER)
        self.assertRegex(every, r"all_reduce t2 tensor +2.00 MB +3 +300 us +900 us +20 .* 3 100%")
        self.assertEqual((every.count("all_reduce"), one.count("all_reduce")), (5, 2))

    def test_pinned_ranks_share_a_clock(self):
        """The last collective of a step ends at one moment on ranks whose own clocks differ."""
        for world, path in (6, "job"), (10, "job"), (10, "job.opscope"):
            Job(world, steps=1, slow=3).write(self)
            self.opscope("summarize", "job", "--output=job.opscope")
            pins = [f":pin-rank {rank}{ENTER}" for rank in (3, 4)]
            lines = self.screen([path], *pins, "6", size="160 40").splitlines()
            self.assertIn("2 ranks, on one clock", lines[-1])
            streams = [line.rstrip() for line in lines if " gpu:0 stream" in line]
            self.assertEqual([line.split()[0] for line in streams], ["3", "4"])
            self.assertEqual(len(streams[0]), len(streams[1]))

    def test_the_timeline_reads_a_rank_s_events_when_asked(self):
        Job(slow=3).write(self)
        self.opscope("summarize", "job", "--output=job.opscope")
        found = self.screen(["job.opscope"], "4/aten::mm" + ENTER, "vi", size="120 40")
        self.assertRegex(found, r"rank3 \(r\)")
        searched = self.screen(["job.opscope"], "6r/gemm" + ENTER)
        self.assertRegex(searched, r"(?s)rank1 .*gemm +500 us")
        (self.folder / "job/host0/rank0.json").unlink()
        self.write("job/host0/rank1.json", Job(steps=2).trace(1))
        gone, changed, there = self.screens(["job.opscope"], "6", "r", "r", size="200 24")
        self.assertIn("rank0.json, which cannot be read", gone)
        self.assertIn("rank1.json: has changed", changed)
        self.assertIn("ProfilerStep#2", there)

    def test_any_walk_among_ranks_ends_cleanly(self):
        self.write("opscope/config", "bind q none\nbind O none\n")
        Job(world=10, slow=3).write(self), Job(slow=1).write(self, "few")
        self.opscope("summarize", "few", "--output=few.opscope")
        keys = [*"00066699PPrrjjkllh  +-<>[]=viaJV()145nwT", ENTER, ENTER, ESCAPE, ESCAPE, r"\x0f"]
        keys += ["/gemm" + ENTER, f":export csv out{ENTER}y", "aj" + ENTER, click(30, 4)]
        for seed in range(int(os.environ.get("WALKS", 1))):
            rng = random.Random(seed)
            for path in "job", "few", "few.opscope":
                lines = [rng.choice(["keys ", "rush "]) + rng.choice(keys) for _ in range(300)]
                for at in range(0, 300, 30):
                    lines[at] = f"size {rng.randint(1, 120)} {rng.randint(1, 30)}"
                with self.subTest(seed=seed, path=path):
                    [screen] = self.script([*lines, "size 80 24", "display"], path)
                    self.assertEqual(screen.count("\n"), 24)


if __name__ == "__main__":
    main()
