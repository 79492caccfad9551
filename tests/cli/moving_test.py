"""Going back and forward, finding, borrowed keys, and the timeline's marks and ranges."""

import json
import os
import re

from driver import DOWN, ENTER, ESCAPE, ScreenCase, click, find
from fixtures import kineto
from harness import main

TRACE, DEMO = ["trace.json"], ["--demo=tfprof"]
BACK, FORWARD = r"\x0f", r"\x0e"
F3, F4, F6, F10 = r"\eOR", r"\eOS", r"\e[17~", r"\e[21~"


def body(screen):
    """All but the status line."""
    return screen.splitlines()[:-1]


class History(ScreenCase):
    def test_each_kind_of_jump_goes_back_and_forward(self):
        for before, jump in (
            ("kkh", ["v"]),
            ("kk", [ENTER]),
            ("C", ["/attention", ENTER]),
            ("5k", [ENTER]),
            ("6l", [ENTER]),
            ("6", ["v"]),
        ):
            with self.subTest(jump=jump, before=before):
                start, there, back, forward = self.screens(DEMO, before, jump, BACK, FORWARD)
                self.assertNotEqual(body(there), body(start))
                self.assertEqual(body(back), body(start))
                self.assertEqual(body(forward), body(there))

    def test_a_finding_is_a_jump(self):
        for choice in "2Ca", "2Caj", "4Ga", "1Ca":
            start, there, back = self.screens(DEMO, choice, ENTER, BACK)
            self.assertNotEqual(body(there), body(start))
            self.assertEqual(body(back), body(start), choice)

    def test_through_any_number(self):
        screens = self.screens(DEMO, "", *"v" * 12, *[BACK] * 12, BACK)
        self.assertEqual([*map(body, screens[13:25])], [*map(body, screens[11::-1])])
        self.assertIn("no jump to go back", screens[-1])

    def test_a_new_jump_ends_the_way_forward(self):
        self.assertIn("nothing to go forward", self.screen(DEMO, "v", BACK, "k", ENTER, FORWARD))

    def test_escape_closes_first(self):
        start, helped, back = self.screens(DEMO, "", ["v?", ESCAPE], ESCAPE)
        self.assertIn("[2 Code]", helped)
        self.assertEqual(body(back), body(start))


class Finding(ScreenCase):
    def setUp(self):
        super().setUp()
        names = "jvp(encoder)", "jvpencoder", "a+b", "aab", "kernel_attn", "x" * 400
        ops = [kineto.op(name, 10 * i, 9 - i) for i, name in enumerate(names)]
        self.write("trace.json", kineto.trace(ops))

    def names(self, *keys):
        return re.findall(r"(?m)^ {4,}(\S+) .* us", self.screen(TRACE, *keys, size="120 24"))

    def test_a_filter_that_a_name_holds_is_literal(self):
        self.assertEqual(self.names("fjvp(encoder)"), ["jvp(encoder)"])
        self.assertEqual(self.names("fjvp(enc"), ["jvp(encoder)"])
        self.assertIn("hidden by show", self.screen(DEMO, "2f(gradient", ENTER, "4"))
        self.assertEqual(self.names("fa+b"), ["a+b"])
        self.assertEqual(self.names("fa{2}b"), ["aab"])

    def test_letters_type_in_the_sidebar(self):
        for keys in ["ojjjkernel"], ["o", DOWN * 3, "attn"], ["oattn"]:
            self.assertEqual(self.names(*keys), ["kernel_attn"], keys)

    def test_matches_are_counted(self):
        typing, second, moved = self.screens(TRACE, "g/jvp", [ENTER, "n"], "j")
        self.assertIn("match 1 of 2", typing)
        self.assertIn("match 2 of 2", second)
        self.assertNotIn("match", moved)
        self.assertIn("match 2 of 2", self.screen(TRACE, "6/jvpe", ENTER, "/jvp", ENTER))

    def test_a_slow_pattern_is_bounded_and_the_next_key_cancels_it(self):
        slow = "(.{1,50}){1,50}zq"
        names = [kineto.op(f"{i}{'x' * 900}zyq", i, 1) for i in range(200)]
        self.write("trace.json", kineto.trace(names))
        said = self.refused("op", *TRACE, f"--show_name_regexes=~{slow}", status=2)
        self.assertIn("takes too long", said)
        lines = ["keys f", f"rush {slow}", r"rush \x15", "keys 199x", "display"]
        screen = self.script(lines, *TRACE)
        self.assertIn("hidden by show", screen[0])
        self.assertNotIn("too long", screen[0])


class Keys(ScreenCase):
    def same(self, keys, others):
        self.assertEqual(self.screen(DEMO, *keys), self.screen(DEMO, *others))

    def test_paging_and_htops_keys(self):
        self.same([r"gE\x06\x06\x02"], [r"gE\e[6~\e[6~\e[5~"])
        self.same([F3, "mlp", F3, ENTER], ["/mlp", ENTER, "n"])
        self.same([F4, "mlp"], ["fmlp"])
        self.assertIn("─ Sort by ─", self.screen(DEMO, F6))
        self.assertEqual(self.screens(DEMO, ["?", F10]), [])

    def test_perfettos_keys_work_in_the_timeline_alone(self):
        self.same(["6WWWSDDA"], ["6+++->><"])
        self.assertIn("▲", self.screen(DEMO, "S"))
        self.assertIn("W does nothing", self.screen(DEMO, "W"))
        self.write("opscope/config", "bind W steps\nbind op:x timeline\n")
        self.assertIn("[5 Steps]", self.screen(DEMO, "6W"))
        self.assertIn("[6 Timeline]", self.screen(DEMO, "4x"))

    def test_keys_leave_a_hidden_view_alone(self):
        for keys in "5sSmRBD1", "6smxRB1", "F ECF":
            self.same([keys], [""])
        self.assertIn("sort works in the scope", self.screen(DEMO, "5s"))
        self.assertNotIn("Options", self.screen(DEMO, "o2", size="60 24"))

    def test_visual_comes_before_editor(self):
        self.write("trace.json", kineto.trace(kineto.training()))
        self.write("src/train.py", "\n" * 20)
        for name in "VISUAL", "EDITOR":
            self.write(name, f"#!/bin/sh\necho {name} >opened\n")
            os.chmod(self.folder / name, 0o755)
            self.env[name] = f"./{name}"
        self.screen(TRACE, "/addmm", ENTER, "O")
        self.assertEqual((self.folder / "opened").read_text(), "VISUAL\n")

    def test_a_relative_config_folder_is_ignored(self):
        self.write("here/opscope/config", "op\n")
        self.write(".config/opscope/config", "code\n")
        self.env["XDG_CONFIG_HOME"] = "here"
        self.assertIn("[2 Code]", self.screen(DEMO))


class Timeline(ScreenCase):
    def setUp(self):
        super().setUp()
        loader = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"
        events = [
            kineto.annotation(loader, 0, 100),
            kineto.op("aten::mm", 100, 100),
            *(kineto.call(i, 100 + 10 * i, 5) for i in (1, 2, 3)),
            kineto.call(4, 200, 200, "cudaDeviceSynchronize"),
            kineto.frame("train.py(3): main", 0, 400),
            kineto.kernel("gemm", 1, 130, 70),
            kineto.kernel("ncclDevKernel_AllReduce", 2, 200, 100),
            kineto.kernel("Memcpy DtoH", 3, 300, 100, category="gpu_memcpy"),
        ]
        self.write("trace.json", kineto.trace(events))

    def test_each_class_has_a_mark_and_is_in_the_legend(self):
        screen = self.screen(TRACE, "6G", size="120 24") + self.screen(TRACE, "6", size="120 24")
        for marked in "▏gemm", "⇄nccl", "»Memcpy", "↓DataLoader", "~cudaDeviceSync", "λtrain.py":
            self.assertIn(marked, screen)
        self.assertRegex(screen, "▏ compute +⇄ collective +» copy +↓ input +~ wait +λ Python")

    def test_a_range_by_keys(self):
        keys = ["6/gemm", ENTER, "Vl"]
        choosing, tree, undone = self.screens(TRACE, keys, "V4", "=")
        self.assertIn("range: 170 us", choosing)
        self.assertIn("from 130 us to 300 us", tree)
        self.assertNotIn("DataLoader", "".join(body(tree)[:-1]))
        self.assertNotIn("from 130", undone)
        self.assertIn("--time_range=130..300", self.screen(TRACE, *keys, ENTER, "4:command", ENTER))
        self.assertNotIn("range:", self.screen(TRACE, *keys, ESCAPE))
        self.assertNotIn("range:", self.screen(TRACE, *keys, ENTER, BACK))

    def test_a_range_by_dragging(self):
        y = find(self.screen(TRACE, "6", size="130 24"), "gemm")[1] + 1
        drag = rf"\e[<0;56;{y}M\e[<32;70;{y}M\e[<32;80;{y}M\e[<0;80;{y}m"
        self.assertIn("from 100 us to 200 us", self.screen(TRACE, "6", drag, "4", size="130 24"))
        self.assertNotIn("range:", self.screen(TRACE, "6", click(55, y - 1), size="130 24"))

    def test_the_window_is_exported(self):
        keys = ["6/Memcpy", ENTER, ENTER]
        self.screen(TRACE, *keys, ":export json list", ENTER, ":export timeline trace", ENTER)
        listed = {e["name"] for e in json.loads((self.folder / "list").read_text())["events"]}
        traced = json.loads((self.folder / "trace").read_text())["traceEvents"]
        self.assertEqual({e["name"] for e in traced if e["ph"] == "X"}, listed)
        self.assertIn("Memcpy DtoH", listed)
        self.assertNotIn("gemm", listed)


if __name__ == "__main__":
    main()
