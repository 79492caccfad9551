"""Merging repeats, bottom-up, splitting, orders, ranges of time, and the steps command."""

import gzip
import json
import random
import re

from driver import DOWN, ENTER, ScreenCase
from fixtures import kineto, random_profiles
from harness import ROOT, main

TRACE = ["trace.json", "--select=micros"]


def layers(count=3, saved=0, rank=None):
    """A step with `count` layers of 100 us: 30 us in aten::mm, 20 us in a norm, and a kernel."""
    events = [kineto.step(1, 0, 100 * count + 50), kineto.op("aten::mm", 100 * count, 40 - saved)]
    for n in range(count):
        t = 100 * n
        events += [
            kineto.annotation(f"layer_{n}", t, 100),
            kineto.op("aten::mm", t + 10, 30),
            kineto.call(n + 1, t + 15, 2),
            kineto.kernel("gemm", n + 1, t + 20, 8),
            kineto.annotation(f"norm{2 * n}", t + 50, 20),
            kineto.op("aten::conv2d", t + 52, 5),
            kineto.op("aten::conv3d", t + 60, 5),
        ]
    return kineto.trace(events, rank)


class Shapes(ScreenCase):
    def setUp(self):
        super().setUp()
        self.write("trace.json", layers())

    def totals(self, *args):
        return {name: row["total_micros"] for name, row in self.rows(*args).items()}

    def test_repeats_merge_all_the_way_down(self):
        rows = self.rows("scope", *TRACE, "--merge_repeats")
        self.assertEqual((rows["layer_*"]["total_micros"], rows["layer_*"]["repeats"]), (324, 3))
        self.assertEqual(rows["layer_*/norm*/aten::conv2d"]["micros"], 15)
        self.assertEqual(rows["layer_*/aten::mm"]["repeats"], 1)
        merged, apart = self.screens(TRACE, "R", "R")
        self.assertRegex(merged, r"layer_\* ×3 +324 us")
        self.assertIn("layer_2", apart)

    def test_only_the_numbers_that_differ_are_starred(self):
        names = "dense", "dense_1", "dense_12", "t5_block_0", "t5_block_1", "fc1"
        self.write("a.json", kineto.trace([kineto.op(n, 9 * i, 5) for i, n in enumerate(names)]))
        self.assertEqual(
            self.totals("scope", "a.json", "--merge_repeats"),
            {ROOT: 30, "dense_*": 15, "t5_block_*": 10, "fc1": 5},
        )

    def test_bottom_up(self):
        totals = self.totals("scope", *TRACE, "--invert")
        self.assertEqual(totals["aten::mm"], 3 * (28 + 8) + 40)
        self.assertEqual(totals["aten::mm/layer_1"], 28 + 8)
        self.assertEqual(totals["aten::conv2d/norm4/layer_2"], 5)
        screen = self.screen(TRACE, "Bl")
        self.assertRegex(screen, r"callers \(B\) +▼self")
        self.assertRegex(screen, r"all .*\n +▾ aten::mm +148 us.*\n +layer_0 +36\.0 us")

    def test_no_shape_changes_the_sum(self):
        for seed in range(6):
            for name, content in random_profiles.MAKERS[seed % 3](random.Random(seed)).items():
                self.write(f"{seed}/{name}", content)
            for view in "scope", "code":
                whole = self.totals(view, str(seed), "--select=micros")[ROOT]
                for flags in ["--invert"], ["--merge_repeats"], ["--invert", "--merge_repeats"]:
                    rows = self.table(view, str(seed), "--select=micros", *flags)
                    self.assertAlmostEqual(rows[0]["total_micros"], whole, 2)
                    self.assertAlmostEqual(sum(row["micros"] for row in rows), whole, delta=0.1)

    def test_sorting_by_own_time(self):
        def first(view, *flags):
            return self.table(view, *TRACE, *flags)[1]["name"]

        more = [kineto.annotation("outer", 0, 50), kineto.op("in", 1, 48), kineto.op("leaf", 60, 9)]
        self.write("trace.json", kineto.trace(more))
        self.assertEqual([first("scope"), first("scope", "--order_by=self")], ["outer", "leaf"])
        by_key, by_menu = self.screen(TRACE, "1s"), self.screen(TRACE, r"1\e[17~", DOWN, ENTER)
        for screen in by_key, by_menu:
            self.assertRegex(screen, r"▼self.*\n.*all.*\n +leaf")

    def test_split_by_device(self):
        row = self.rows("op", *TRACE, "--split_by=device")["aten::mm"]
        self.assertEqual((row["micros@cpu"], row["micros@gpu:0"]), (3 * 28 + 40, 24))
        self.assertRegex(self.screen(TRACE, "4D"), r"(?s)cpu +gpu:0.*aten::mm .* 124 us +24\.0 us")

    def test_split_by_rank_keeps_those_that_stand_out(self):
        for rank in range(20):
            self.write(f"job/{rank}.json", layers(1, saved=-rank / 4, rank=rank))
        row = self.rows("op", "job", "--select=micros", "--split_by=rank")["aten::mm"]
        parts = {key[7:]: value for key, value in row.items() if key.startswith("micros@")}
        self.assertEqual((len(parts), parts["rank19"]), (16, 76 + 19 / 4))
        self.assertAlmostEqual(sum(parts.values()), row["micros"])
        self.assertRegex(self.screen(["job"], "DD", size="150 24"), r"rank\d+ +rank\d+")

    def test_people_get_the_largest_change_first(self):
        old = [kineto.op("fixed", 0, 8000), kineto.op("grew", 9000, 10)]
        new = [kineto.op("fixed", 0, 100), kineto.op("grew", 9000, 12)]
        self.write("old.json", kineto.trace(old))
        self.write("new.json", kineto.trace(new))
        diff = ["diff", "old.json", "new.json", "--select=micros"]

        def order(text):
            return re.findall("fixed|grew", text)[:2]

        self.assertEqual(order(self.opscope(*diff).stdout), ["fixed", "grew"])
        self.assertEqual(order(self.screen(diff)), ["fixed", "grew"])
        self.assertEqual(self.cursor(diff), "fixed")
        for flag in "--order_by=delta", "--output=csv", "--output=json":
            self.assertEqual(order(self.opscope(*diff, flag).stdout), ["grew", "fixed"])

    def test_a_range_cuts_events_at_its_ends(self):
        rows = self.rows("scope", "trace.json", "--time_range=120..0.153ms", "--select=micros")
        own = {name: row["micros"] for name, row in rows.items() if row["micros"]}
        wanted = {"": 10, "/aten::mm": 20 + 8, "/norm2": 2, "/norm2/aten::conv2d": 1}
        self.assertEqual(own, {"layer_1" + name: time for name, time in wanted.items()})
        critical = self.rows("op", *TRACE, "--time_range=120..153", "--select=critical_micros")
        self.assertAlmostEqual(critical[ROOT]["total_critical_micros"], 33, 2)
        for bad in "5ms", "3ms..2ms", "-1..4", "1..x", "1..inf", "1s..2s":
            self.assertIn("time_range", self.refused("op", *TRACE, f"--time_range={bad}", status=2))

    def test_ranges_add_up_to_the_recording(self):
        self.write("trace.json", kineto.trace(kineto.training()))
        select = "--select=micros,run_count,float_ops,bytes,critical_micros"
        for view in "scope", "code", "op":
            whole = self.rows(view, "trace.json", select, "--step=all")[ROOT]
            parts = [
                self.rows(view, "trace.json", select, f"--time_range={part}")[ROOT]
                for part in ("0..33", "33..117.5", "117.5..1s")
            ]
            for key in (key for key in whole if key.startswith("total_")):
                self.assertAlmostEqual(sum(p[key] for p in parts), whole[key], 2, (view, key))


class Steps(ScreenCase):
    def test_every_format(self):
        self.write("trace.json", layers())
        row = self.json("steps", "trace.json")["steps"][0]
        self.assertEqual(
            (row["step"], row["micros"], row["compute_micros"], row["idle_micros"]),
            (1, 350, 24, 326),
        )
        self.assertEqual(self.table("steps", "trace.json"), [row])

        def output(format):
            return self.opscope("steps", "trace.json", f"--output={format}").stdout

        self.assertRegex(output("table"), r"\n +1 +350 us +24\.0 us +- +- +326 us")
        self.assertIn("| 1 | 350 us |", output("markdown"))
        self.assertEqual(output("folded"), "step 1;rank 0;compute 24\nstep 1;rank 0;idle 326\n")
        events = json.loads(output("timeline"))["traceEvents"]
        self.assertEqual([e["dur"] for e in events], [350, 24, 326])
        output("pprof:outfile=steps.gz")
        self.assertIn(b"compute", gzip.decompress((self.folder / "steps.gz").read_bytes()))

    def test_the_pane_exports_the_same(self):
        self.write("trace.json", kineto.trace(kineto.training()))
        self.screen(["trace.json"], "5:export csv out", ENTER)
        printed = self.opscope("steps", "trace.json", "--output=csv").stdout
        self.assertEqual((self.folder / "out").read_text(), printed)
        self.assertEqual(len(self.table("steps", "trace.json", "--step=2")), 1)


if __name__ == "__main__":
    main()
