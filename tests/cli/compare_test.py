"""Comparing steps, ranks and files, and the gate."""

from fixtures import kineto, tf_files, xspace
from harness import ROOT, Case, main


def run(*lengths, extra=None, rank=None):
    """A step for each length of aten::mm, which it outlasts by 100 us."""
    events = []
    for n, length in enumerate(lengths):
        t = 10_000 * n
        events += [kineto.step(n, t, length + 100), kineto.op("aten::mm", t + 50, length)]
        events += [kineto.op(extra, t + 10, 20)] if extra else []
    return kineto.trace(events, rank)


def sides(row):
    return row["base_micros"], row["micros"], row["delta_micros"], row["status"]


class Compare(Case):
    def test_a_base_may_hold_wildcards(self):
        for name, length in ("old.0.json", 100), ("old.1.json", 50), ("new.json", 400):
            self.write(name, run(length, rank=int(name == "old.1.json")))
        for base, time in ("old.*", 150), ("~/old.1.json", 50):
            rows = self.rows("op", "new.json", "--base=" + base)
            self.assertEqual(rows["aten::mm"]["base_micros"], time)
        self.assertIn("none.*: No such", self.refused("op", "new.json", "--base=none.*"))

    def test_files(self):
        self.write("old.json", run(100, 100, extra="aten::add"))
        self.write("new.json", run(300, 300, extra="aten::sort"))
        self.assertEqual(
            [(row["name"], *sides(row)) for row in self.table("diff", "old.json", "new.json")[1:]],
            [
                ("aten::mm", 100, 300, 200, ""),
                ("aten::sort", 0, 20, 20, "new"),
                ("ProfilerStep*", 80, 80, 0, ""),
                ("aten::add", 20, 0, -20, "gone"),
            ],
        )
        self.assertEqual(
            self.opscope("diff", "old.json", "new.json", "--select=micros").stdout.splitlines()[:5],
            [
                "new.json: op view, mean of 2 steps vs old.json, 400 us wall (+200 us)",
                "    old      new    change      %  name",
                " 200 us   400 us   +200 us  +100%  _TFProfRoot",
                " 100 us   300 us   +200 us  +200%    aten::mm",
                "      -  20.0 us  +20.0 us    new    aten::sort",
            ],
        )

    def test_a_step_against_another_the_mean_and_the_median_of_the_others(self):
        self.write("a.json", run(100, 900, 200, 600))
        for base, wanted in ("0", 100), ("mean", 300), ("median", 200), ("all", 1800):
            row = self.rows("op", "a.json", "--step=1", "--base_step=" + base)["aten::mm"]
            self.assertEqual(sides(row)[:2], (wanted, 900))

    def test_ranks(self):
        self.write("logs/x.json", run(100, rank=3))
        self.write("logs/y.json", run(250, rank=1))
        args = "op", "logs", "--rank=1", "--base_rank=3"
        self.assertEqual(sides(self.rows(*args)["aten::mm"]), (100, 250, 150, ""))
        self.assertEqual(self.opscope(*args).stdout.splitlines()[1].split()[:2], ["rank3", "rank1"])
        self.assertIn(
            "in the base, there is no rank 2; the ranks are: 3, 1",
            self.refused("op", "logs", "--base_rank=2", status=2),
        )

    def test_a_change_within_the_spread_is_noise(self):
        self.write("old.json", run(100, 200, 300))
        self.write("near.json", run(150, 250, 350))
        self.write("far.json", run(400, 500, 600))
        self.assertEqual(self.rows("diff", "old.json", "near.json")["aten::mm"]["status"], "noise")
        self.assertEqual(self.rows("diff", "old.json", "far.json")["aten::mm"]["status"], "")

    def test_filters_come_after_the_join(self):
        self.write("old.json", run(500))
        self.write("new.json", run(5))
        rows = self.rows("diff", "old.json", "new.json", "--min_micros=200")
        self.assertEqual(list(rows), [ROOT, "aten::mm"])
        self.assertEqual(sides(rows["aten::mm"]), (500, 5, -495, ""))

    def test_moved_lines_and_addresses_match(self):
        for name, line, length in ("old.json", 10, 30), ("new.json", 14, 45):
            frames = [
                kineto.frame(f"net.py({line}): forward", 0, 50),
                kineto.frame(f"<built-in method mm of type object at 0x7f{line}>", 1, length),
            ]
            self.write(name, kineto.trace(frames + [kineto.op("aten::mm", 2, 5)]))
        rows = self.table("code", "new.json", "--base=old.json")
        self.assertEqual(rows[1]["name"], "net.py:14:forward")
        self.assertEqual([sides(row) for row in rows[1:]], [(20, 5, -15, ""), (30, 45, 15, "")])

    def test_program_ids_and_instruction_numbers_match(self):
        for name, number, length in ("old.pb", 3, 10), ("new.pb", 41, 25):
            dot = f"dot.{number}"
            program = xspace.program([xspace.instruction(dot, 1)])
            ran = xspace.event(dot, 0, length, hlo_op=dot, hlo_module="f", program_id=number)
            programs = xspace.plane("/host:metadata", [], programs={f"f({number})": program})
            self.write(name, xspace.host([ran]) + programs)
        rows = self.rows("graph", "new.pb", "--base=old.pb")
        self.assertEqual(list(rows), [ROOT, "f(41)/dot.41"])
        self.assertEqual(sides(rows["f(41)/dot.41"]), (10, 25, 15, ""))

    def test_tfprof_steps_in_every_view(self):
        tf_files.write_model(self)
        for view, name in ("scope", "loss"), ("graph", "loss"), ("op", "Sum"):
            rows = self.rows(view, "model", "--step=1", "--base_step=0")
            self.assertEqual(rows[ROOT]["delta_total_micros"], -200)
            self.assertEqual(rows[name]["delta_micros"], -1200)
        rows = self.rows("code", "model", "--step=1", "--base_step=0")
        self.assertEqual(rows["net.py:4:dense"]["delta_total_micros"], 1000)

    def test_the_shell(self):
        self.write("old.json", run(100))
        self.write("new.json", run(130))
        script = "set -base old.json -output folded\nop\nop -swap\n"
        lines = self.opscope("shell", "new.json", stdin=script).stdout.splitlines()
        self.assertEqual([x for x in lines if "mm" in x], ["aten::mm 100 130", "aten::mm 130 100"])

    def test_a_row_that_just_reaches_a_minimum_is_shown(self):
        self.write("a.json", run(200))
        self.assertIn("aten::mm", self.rows("op", "a.json", "--min_micros=200"))
        self.assertNotIn("aten::mm", self.rows("op", "a.json", "--min_micros=201"))

    def test_the_shell_goes_from_rank_to_rank(self):
        self.write("logs/a.json", run(100, rank=0))
        self.write("logs/b.json", run(250, rank=1))
        script = "set -output folded\nop -rank 0\nop -rank 1\n"
        lines = self.opscope("shell", "logs", stdin=script).stdout.splitlines()
        self.assertEqual([x for x in lines if "mm" in x], ["aten::mm 100", "aten::mm 250"])


class Gate(Case):
    def verdict(self, old, new, status):
        self.write("old.json", old)
        self.write("new.json", new)
        done = self.opscope("diff", "old.json", "new.json", "--fail_over=10", status=status)
        self.assertIn("aten::mm", done.stdout)
        return done.stdout.splitlines()[0]

    def test_growth_over_the_limit_and_the_noise_fails(self):
        self.assertEqual(
            self.verdict(run(90, 110), run(190, 210), 3),
            "regression: the step went from 200 us to 300 us (+50.0%), over the limit of 10% "
            "and the noise of 28.3 us",
        )

    def test_shrinking_small_growth_and_noise_pass(self):
        self.assertIn("within the limit", self.verdict(run(190, 210), run(90, 110), 0))
        self.assertIn("(+10.0%), within the limit", self.verdict(run(100, 100), run(120, 120), 0))
        self.assertIn("but within the noise", self.verdict(run(10, 190), run(60, 240), 0))

    def test_one_step_a_side_goes_by_the_limit_alone(self):
        self.assertIn("noise is not known", self.verdict(run(100), run(121), 3))

    def test_data_stays_clean_of_the_verdict(self):
        self.write("a.json", run(100, 500))
        args = "op", "a.json", "--step=1", "--base_step=0", "--fail_over=10"
        self.assertEqual(self.rows(*args, status=3)["aten::mm"]["delta_micros"], 400)
        self.assertIn("regression", self.refused(*args, "--output=none", status=3))

    def test_it_needs_two_timed_sides(self):
        self.write("graph.pb", tf_files.GRAPH)
        self.assertIn("needs a comparison", self.refused("graph.pb", "--fail_over=1", status=2))
        self.assertIn("timed steps", self.refused("diff", "graph.pb", "graph.pb", "--fail_over=1"))


if __name__ == "__main__":
    main()
