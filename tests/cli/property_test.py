"""What must hold of any profile, tried on seeded random ones of each kind."""

import random

from fixtures import kineto, random_profiles
from harness import ROOT, Case, main

VIEWS = ["scope", "code", "graph", "op"]
TREES = VIEWS[:3]
SEEDS = range(2)
TIMES = ["micros", "accelerator_micros", "cpu_micros"]


def with_children(rows):
    """Yields each row with its children."""
    for i, row in enumerate(rows):
        children = []
        for later in rows[i + 1:]:
            if later["depth"] <= row["depth"]:
                break
            children += [later] * (later["depth"] == row["depth"] + 1)
        yield row, children


def flattened(node):
    yield {key: value for key, value in node.items() if key != "children"}
    for child in node["children"]:
        yield from flattened(child)


class Properties(Case):
    def check(self, holds, views=VIEWS):
        """Calls holds(view) with random profiles in the folders a and b."""
        for make in random_profiles.MAKERS:
            for seed in SEEDS:
                rng = random.Random(seed)
                self.a, self.b = (f"{make.__name__}{seed}{side}" for side in "ab")
                for folder in self.a, self.b:
                    for name, content in make(rng).items():
                        self.write(f"{folder}/{name}", content)
                for view in views:
                    with self.subTest(make.__name__, seed=seed, view=view):
                        holds(view)

    def assert_adds_up(self, rows, view, prefix=""):
        for row, children in with_children(rows):
            if view == "op" and row["depth"]:
                continue
            part = prefix + ("" if view == "op" else "total_")
            for time in TIMES:
                total = row[prefix + time] + sum(child[part + time] for child in children)
                self.assertAlmostEqual(row[f"{prefix}total_{time}"], total, delta=0.02)

    def test_children_add_up_to_their_parent(self):
        self.check(lambda view: self.assert_adds_up(self.table(view, self.a), view))

    def test_views_agree_on_the_grand_total(self):
        def holds(view):
            for step in "--step=mean", "--step=1", "--step=all":
                root, *rows = self.table(view, self.a, step)
                wanted = self.table("op", self.a, step)[0]
                self.assertGreater(wanted["total_micros"], 0)
                frames_hold_time = view == "code" and self.a.startswith("torch")
                for time in TIMES[1:2] if frames_hold_time else TIMES:
                    if rows:
                        self.assertEqual(root["total_" + time], wanted["total_" + time])

        self.check(holds, TREES)

    def test_steps_add_up_to_the_whole_recording(self):
        def holds(view):
            steps = [self.rows(view, self.a, f"--step={n}") for n in range(random_profiles.STEPS)]
            for name, row in self.rows(view, self.a, "--step=all").items():
                parts = [rows[name]["total_micros"] for rows in steps if name in rows]
                self.assertEqual(row["total_micros"], sum(parts))

        self.check(holds, ["scope", "op"])

    def test_display_filters_change_no_figure(self):
        filters = ["--max_depth=2", "--min_micros=5%", "--show_name_regexes=.*[ac].*",
                   "--hide_name_regexes=.*b", "--trim_name_regexes=.*c", "--start_name_regexes=.*a"]

        def figures(*args):
            return [{**row, "depth": 0} for row in self.table(*args)]

        def holds(view):
            whole = figures(view, self.a)
            for option in filters:
                rows = figures(view, self.a, option)
                self.assertEqual(rows[0], whole[0])
                self.assertEqual([row for row in rows if row not in whole], [])

        self.check(holds)

    def test_the_order_of_files_changes_nothing(self):
        def holds(view):
            names = sorted(f"{self.a}/{path.name}" for path in (self.folder / self.a).iterdir())
            steps = [name for name in names if "run_meta" in name]
            others = [name for name in reversed(names) if name not in steps]
            self.assertEqual(self.table(view, *steps, *others), self.table(view, self.a))

        self.check(holds)

    def test_the_order_of_events_changes_nothing(self):
        rng = random.Random(1)
        events = random_profiles.torch_events(rng)
        self.write("a.json", kineto.trace(events))
        self.write("b.json", kineto.trace(rng.sample(events, len(events))))
        for view in VIEWS:
            self.assertEqual(self.table(view, "a.json"), self.table(view, "b.json"))

    def test_a_profile_against_itself_has_no_change(self):
        def holds(view):
            for row in self.table(view, self.a, "--base=" + self.a, "--select=micros,run_count"):
                self.assertEqual(row["status"], "")
                self.assertEqual({v for k, v in row.items() if k.startswith("delta_")}, {0})

        self.check(holds)

    def test_swapping_sides_negates_every_change(self):
        def changes(sign, *args):
            return sorted(
                (row["depth"], sign * row["delta_micros"], sign * row["delta_total_micros"])
                for row in self.table(*args)
            )

        def holds(view):
            forward = changes(1, view, self.a, "--base=" + self.b)
            self.assertEqual(changes(-1, view, self.b, "--base=" + self.a), forward)
            self.assertEqual(changes(-1, view, self.a, "--base=" + self.b, "--swap"), forward)

        self.check(holds)

    def test_changes_add_up_the_tree(self):
        def holds(view):
            for base in ["--base=" + self.b], ["--step=0", "--base_step=mean"]:
                self.assert_adds_up(self.table(view, self.a, *base), view, "delta_")
            root = self.rows(view, self.a, "--base=" + self.b)[ROOT]
            for key, alone in ("total_micros", self.a), ("base_total_micros", self.b):
                self.assertEqual(root[key], self.rows(view, alone)[ROOT]["total_micros"])

        self.check(holds)

    def test_every_format_has_the_same_rows(self):
        def holds(view):
            args = view, self.a, "--base=" + self.b, "--min_micros=2%", "--select=micros,device"
            rows = self.table(*args)
            self.assertEqual(list(flattened(self.json(*args)["root"])), rows)
            for output, heading in ("table", 2), ("markdown", 4):
                lines = self.opscope(*args, "--output=" + output).stdout.splitlines()
                self.assertEqual(len(lines) - heading, len(rows))

        self.check(holds)

    def test_folded_stacks_add_up_to_the_total(self):
        def holds(view):
            lines = self.opscope(view, self.a, "--output=folded").stdout.splitlines()
            total = sum(int(line.rsplit(" ", 1)[1]) for line in lines)
            self.assertAlmostEqual(total, self.table(view, self.a)[0]["total_micros"], delta=0.5)

        self.check(holds)

    def test_a_timeline_reads_back_with_the_same_op_times(self):
        def times(*args):
            rows = self.table("op", *args)
            return {row["name"]: [row[time] for time in TIMES] for row in rows if row["micros"]}

        def holds(view):
            if len(self.table(view, self.a)) > 1:
                self.opscope(view, self.a, "--step=1", "--output=timeline:outfile=out.json")
                self.assertEqual(times("out.json"), times(self.a, "--step=1"))

        self.check(holds)


if __name__ == "__main__":
    main()
