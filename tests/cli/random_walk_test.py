"""Seeded random keys, clicks and sizes over every kind of profile. WALKS=N takes more of them."""

import csv
import os
import random
import re

from driver import BACKSPACE, DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB, UP, ScreenCase, click
from fixtures import kineto, random_profiles, tf_checkpoint, tf_files, tpu
from harness import ROOT, main

WALKS = int(os.environ.get("WALKS", 2))
TREE_KEYS = [*"jjkkllhh EHCsSm[]=rxILu1234", ENTER, BACKSPACE]
# Nothing here quits, suspends or starts the editor.
KEYS = TREE_KEYS + [*"gGnN/foaicevFJ56+-<>?:y(.*0MWADRB"]
KEYS += [UP, DOWN, LEFT, RIGHT, TAB, ENTER, r"\e[Z"]
KEYS += [r"\e[5~", r"\e[6~", r"\x04", r"\x15", r"\x17", r"\x0f", r"\x0e", "é"] + [ESCAPE] * 4
KEYS += ["a" + ENTER, "aj" + ENTER, "c" + ENTER, "5" + ENTER, "6/a" + ENTER]
KEYS += [*"789VK", r"\e[17~", r"\eOR", r"\e[<0;40;6M\e[<32;60;6M\e[<0;70;7m"]
COMMANDS = ["compare other", "compare median", "compare off", "compare rank 1", "set step all"]
COMMANDS += ["set host_spans", "set select device,op_types,input_shapes,tensor_value", "command"]
COMMANDS += ["set min_micros 1%", "set max_depth 2", "set account_displayed_op_only", "messages"]
COMMANDS += ["theme mono", "export timeline out", "export pprof out", "set hide_name_regexes ~a"]
RECORDED = {"all": ROOT, "(rest of the step)": "ProfilerStep*", "(backward pass)": "(gradients)"}


def other_kinds():
    yield {}  # a checkpoint alone
    yield {"graph.pb": tf_files.GRAPH}
    yield {"op_profile.json": {"byCategory": tpu.op_tree()}}
    yield {"instant.json": kineto.trace([kineto.op("nothing", 5, 0)])}
    yield {"deep.json": kineto.trace([kineto.op(f"f{i}", i, 900 - 2 * i) for i in range(300)])}


def walk(rng, length):
    for _ in range(length):
        choice = rng.random()
        if choice < 0.05:
            most = rng.choice([(12, 8), (100, 30), (300, 100)])
            yield f"size {rng.randint(1, most[0])} {rng.randint(1, most[1])}"
        elif choice < 0.2:
            yield "keys " + click(rng.randrange(90), rng.randrange(26), rng.choice([0, 0, 64, 65]))
        elif choice < 0.24:
            yield f"keys {ESCAPE}"
            yield f"keys :{rng.choice(COMMANDS)}{ENTER}"
        else:  # Some keys come before the last one's work is done.
            yield rng.choice(["keys ", "keys ", "rush "]) + rng.choice(KEYS)


class RandomWalk(ScreenCase):
    def place(self, folder, files):
        if not files:
            checkpoint = tf_checkpoint.Checkpoint().add_columns("a/w", 2, [1, 2])
            checkpoint.write(self, f"{folder}/model")
        for name, content in files.items():
            self.write(f"{folder}/{name}", content)
        return folder

    def test_any_walk_ends_cleanly(self):
        # A click on the hint for q, or typing that meets a closed prompt, must not end the walk.
        self.write("opscope/config", "bind q none\nbind O none\n")
        for seed in range(WALKS):
            rng = random.Random(seed)
            kinds = [make(rng) for make in random_profiles.MAKERS] + list(other_kinds())
            self.place("other", random_profiles.torch(rng))
            for number, files in enumerate(kinds):
                with self.subTest(seed=seed, kind=number):
                    lines = ["size 1 1", *walk(rng, 400), "size 80 24", "display"]
                    screens = self.script(lines, self.place(f"{seed}-{number}", files))
                    self.assertEqual([screen.count("\n") for screen in screens], [24])

    def test_an_export_has_the_rows_of_the_screen(self):
        for seed in range(6 * WALKS):
            rng = random.Random(seed)
            folder = self.place(str(seed), random_profiles.MAKERS[seed % 3](rng))
            keys = ["Mii"] + [f":compare median{ENTER}]"] * (seed % 2)
            keys += rng.choices(TREE_KEYS, k=25)
            screen = self.screen([folder], *keys, f":export csv {seed}.csv{ENTER}", size="400 300")
            with open(self.folder / f"{seed}.csv", encoding="utf-8") as file:
                rows = list(csv.DictReader(file))
            lines = [line for line in screen.splitlines()[3:-2] if line[:99].strip()]
            with self.subTest(seed=seed):
                self.assertEqual(len(lines), len(rows), screen)
                for line, row in zip(lines, rows):
                    indent, label = re.match(r" ((?:  )*)[▸▾↪ ] (\S+(?: \S+)*)", line).groups()
                    self.assertEqual(len(indent), 2 * int(row["depth"]))
                    label = RECORDED.get(label, label).replace("backward: ", "")
                    self.assertTrue(row["name"].endswith(label), line)


if __name__ == "__main__":
    main()
