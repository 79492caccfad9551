"""The first screen: its use of the room, its meters, and the words on it."""

import re

from driver import ENTER, TAB, ScreenCase, click, find
from fixtures import kineto, xspace
from harness import main

TRACE, DEMO = ["trace.json"], ["--demo=tfprof"]


def limited_by(name, category="kernel", rank=None, devices=1):
    """Two steps of 100 us: on each device 10 us of compute, and then 70 us of something else."""
    events = []
    for n in range(2):
        t = 100 * n
        events += [kineto.step(n, t, 100), kineto.op("aten::mm", t, 4)]
        for device in range(devices):
            link = 100 * n + 2 * device + 1
            events += [kineto.call(link, t, 1), kineto.call(link + 1, t + 1, 1)]
            events += [kineto.kernel("gemm", link, t + 5, 10 + device, device)]
            if name:
                events += [kineto.kernel(name, link + 1, t + 25, 70, device, category)]
    return kineto.trace(events, rank)


def jax(*ops, fused=()):
    """An XSpace in which each (instruction, op name) runs for 10 us."""
    instructions = [
        xspace.instruction(name, i + 1, [i] * (i > 0), op, calls=7 if fused else None)
        for i, (name, op) in enumerate(ops)
    ]
    runs = [
        xspace.event(name, 10 * i, 10, hlo_op=name, hlo_module="jit_f", program_id=5)
        for i, (name, _) in enumerate(ops)
    ]
    programs = {"jit_f(5)": xspace.program(instructions, fused=fused)}
    return xspace.host(runs) + xspace.plane("/host:metadata", [], programs=programs)


class Room(ScreenCase):
    def test_details_stand_beside_the_tree_from_160_columns(self):
        self.assertNotIn("Details", self.screen(DEMO, size="159 24"))
        wide, kept, closed = self.screens(DEMO, "", "i", "i", size="160 24")
        self.assertRegex(wide, r" name .*┌─ Details")
        self.assertIn("Details", kept)
        self.assertNotIn("─ Details", closed)
        self.assertNotIn("Details", self.screen(DEMO, "6", size="200 24"))
        self.assertEqual(self.screens(DEMO, "q", size="200 24"), [])

    def test_figures_stay_near_names(self):
        screen = self.screen(DEMO, "ii", size="300 24")
        self.assertLess(find(screen, "100.0")[0], 80)

    def test_every_tab_keeps_a_title_while_one_fits(self):
        self.assertRegex(self.screen(DEMO, size="52 24"), r"\[1 Scope\] 2 Code? +3 Gra")


class Meters(ScreenCase):
    def meters(self, trace, *keys, size="120 40"):
        return self.screen([self.write("trace.json", trace)], *keys, size=size)

    def test_they_name_the_limit(self):
        for name, category, limit, figures in (
            ("gemm_large", "kernel", "the device", "compute 80% +░ idle 20%"),
            ("ncclDevKernel_AllReduce", "kernel", "the network", "10% +▓ communication 70%"),
            ("Memcpy HtoD", "gpu_memcpy", "copies", "compute 10% +▚ copies 70% +░ idle 20%"),
            ("", "", "the host", "compute 10% +░ idle 90%"),
        ):
            screen = self.meters(limited_by(name, category))
            self.assertRegex(screen, f"gpu:0 +▇+[▓▚]*░+ limited by {limit}")
            self.assertRegex(screen, figures)

    def test_a_comparison_has_one_for_each_side(self):
        self.write("old.json", limited_by("gemm_large"))
        screen = self.meters(limited_by(""), ":compare old.json", ENTER)
        self.assertRegex(screen, r"this .* the host\n base .* the device\n")

    def test_the_worst_few_of_many_devices(self):
        screen = self.meters(limited_by("", devices=6))
        self.assertEqual(re.findall(r"(?m)^ gpu:(\d) +▇", screen), [*"0123"])
        self.assertIn("4 of 6", screen)

    def test_steps_and_memory_against_capacity(self):
        trace = kineto.trace(kineto.training())
        trace["deviceProperties"] = [{"id": 0, "name": "G", "totalGlobalMem": 1000}]
        for event in trace["traceEvents"]:
            if event["name"] == "[memory]":
                event["args"].update({"Device Type": 1, "Device Id": 0})
        screen = self.meters(trace)
        self.assertRegex(screen, r"memory +▇▇░{10} 128 B of 1\.00 kB on gpu:0")
        self.assertRegex(self.screen(DEMO, size="120 40"), r"steps +[▁-▆]{4}▇[▁-▆]{3} .* to 116 ms")

    def test_they_need_rows_to_spare_and_a_key_hides_them(self):
        trace = limited_by("")
        self.assertNotIn("limited by", self.meters(trace, size="80 24"))
        self.assertIn("limited by", self.meters(trace, "M", size="80 24"))
        self.assertNotIn("limited by", self.meters(trace, "M"))
        self.write("opscope/config", "meters off\n")
        self.assertNotIn("limited by", self.meters(trace))


class Words(ScreenCase):
    def test_plumbing_has_plain_names_for_people_only(self):
        engine = "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad"
        more = [kineto.op(engine, 82, 9, tid=2), kineto.op("record_param_comms", 83, 5, tid=2)]
        self.write("trace.json", kineto.trace(kineto.training() + more))
        plain = "(rest of the step)", "(backward pass)", "backward: AccumulateGrad"
        plain += ("(collective call)",)
        self.assertNotIn(plain[0], self.screen(TRACE, "gE"))
        timed = [*TRACE, "--select=micros"]
        for text in self.screen(timed, "gE"), self.opscope("scope", *timed).stdout:
            self.assertEqual([name for name in plain if name not in text], [])
            self.assertNotRegex(text, "ProfilerStep|autograd|gradients|param_comms")
        recorded = {"ProfilerStep*", "(gradients)", engine + "/record_param_comms"}
        self.assertLessEqual(recorded, set(self.rows("scope", *TRACE)))
        self.assertRegex(self.screen(TRACE, "f(backward pass)"), r"[▸▾] \(backward pass\)")
        self.assertIn("ProfilerStep*", self.screen(timed, "/rest of", ENTER, "i"))

    def test_columns_are_explained(self):
        self.assertRegex(self.screen(DEMO, "?", size="200 80"), r"(?s)Columns.*self +The row alone")
        at = find(self.screen(DEMO), "%")
        self.assertIn("%: Share of the top row", self.screen(DEMO, click(*at)))
        clicked = self.screen(DEMO, click(*find(self.screen(DEMO), "self")))
        self.assertRegex(clicked, r"(?s)▼self.*self: .*alone")

    def test_jax_passes_meet_under_their_layer(self):
        forward, backward = "jit(f)/jvp(enc)/dot", "jit(f)/transpose(jvp(enc))/dot"
        name = self.write("a.xplane.pb", jax(("dot.1", forward), ("dot.2", backward)))
        shape = r"enc\b.*\n.*ward\b.*\n.*dot.*\n.*ward\b"
        self.assertRegex(self.screen([name], "gE"), shape)
        self.assertRegex(self.screen([name]), r"enc +20\.0 us")
        self.assertRegex(self.opscope("scope", name).stdout, shape)
        self.assertNotIn("jit(f)/enc", self.rows("scope", name))
        self.screen([name], "gE:export csv out", ENTER)
        exported = [line.split(",")[0] for line in (self.folder / "out").read_text().splitlines()]
        self.assertEqual(exported[1:], list(self.rows("scope", name)))
        self.assertEqual(self.cursor([name], "/backward", ENTER, "lj"), backward)
        shown = self.opscope("scope", name, "--show_name_regexes=" + re.escape(forward)).stdout
        self.assertIn(forward, shown)
        self.assertNotIn("transpose", shown)

    def test_the_graph_names_its_program_once(self):
        name = self.write("a.xplane.pb", jax(("dot.1", "f/a/dot"), ("add.2", "f/a/add")))
        for text in self.screen([name], "3gE"), self.opscope("graph", name).stdout:
            self.assertEqual(len(re.findall(r"(?m)^.*jit_f\(5\).*$", text)), 1, text)
            self.assertIn(" dot.1", text)
        self.assertIn("jit_f(5)/dot.1", self.rows("graph", name))

    def test_details_show_the_instruction_and_what_was_fused(self):
        inner = [xspace.instruction("parameter.1", 1), xspace.instruction("tanh.3", 2, [1], "f/t")]
        name = self.write("a.xplane.pb", jax(("dot.1", "f/d"), ("fusion.2", "f/x"), fused=inner))
        screen = self.screen([name], "3/fusion", ENTER, size="220 40")
        self.assertRegex(screen, r"HLO +%fusion.2 = f32\[4,8\] fusion\(f32\[4,8\] %dot.1\)")
        self.assertIn("tanh of f/t", screen)
        self.assertNotIn("parameter", screen)

    def test_a_collective_is_named_as_one(self):
        ops = ("dot.1", "f/a/dot_general"), ("all-reduce.2", "f/a/dot_general")
        name = self.write("a.xplane.pb", jax(*ops))
        screen = self.screen([name], "gE")
        self.assertRegex(screen, r"all-reduce \(for dot_general\) +10\.0 us")
        self.assertRegex(screen, r"  dot_general +10\.0 us")
        self.assertEqual(self.rows("scope", name)["f/a/dot_general"]["micros"], 20)

    def test_opening_details_leaves_the_keys_with_the_tree(self):
        self.assertEqual(self.cursor(DEMO, "ii", "ik"), "block_2/mlp/gate/sort")
        self.assertEqual(self.cursor(DEMO, "i", TAB, "k"), "block_2/mlp/gate/sort/TopKV2")


if __name__ == "__main__":
    main()
