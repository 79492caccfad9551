"""CUDA memory snapshots and their pickles, JAX's memory profiles, and the Memory tab."""

import gzip
import os
import pickle
import resource
import struct
import subprocess

from driver import ENTER, ScreenCase, click, find
from fixtures import kineto as k
from fixtures import memory
from fixtures.memory import BEFORE, MB, MemoryCase, frames, two_steps
from harness import OPSCOPE, ROOT, main

HEAD = b"\x80\x04\x8c\x0dtotal_size..."
QUIET = {"capture_output": True, "timeout": 60}


class Snapshots(MemoryCase):
    def test_views_of_the_peak(self):
        for protocol in 2, 3, 4, 5:
            self.write("s", gzip.compress(memory.snapshot(memory.training(), protocol=protocol)))
            want = {"train.py:3:main": 10 * MB, "net.py:20:forward": 30 * MB, "(gradients)": 5 * MB}
            self.assertEqual(self.live("code", "s"), want)
        want = {"aten::randn": 10 * MB, "aten::mm": 30 * MB, "aten::mul_Tensor": 5 * MB}
        self.assertEqual(self.live("op", "s"), want)
        scopes = self.live("scope", "s", "--at=event:5")
        self.assertEqual(scopes["Optimizer.step#SGD.step/aten::add"], MB)
        self.assertEqual(scopes["(gradients)/aten::mul_Tensor"], 5 * MB)

    def test_defaults_and_counts(self):
        self.write("s", memory.snapshot(memory.training(2)))
        self.assertEqual(self.rows("op", "s")[ROOT]["total_live_bytes"], 45 * MB)
        self.assertIn("s: code view, 45.0 MB on gpu:0 at the peak", self.opscope("s").stdout)
        self.assertEqual(self.rows("op", "s", "--select=bytes")[ROOT]["total_bytes"], 82 * MB)
        info = self.json("info", "s")
        self.assertEqual((info["format"], info["events"]), ("torch_snapshot", 19))
        self.assertRegex(self.opscope("info", "s").stdout, "45.0 MB +10.0 MB +100 MB  gpu:0")

    def test_the_summary_and_a_diff_name_the_line_that_leaks(self):
        self.write("old", memory.snapshot(memory.training()))
        self.write("new", memory.snapshot(memory.training(kept=MB)))
        self.assertIn("allocated at log.py:5:note", self.opscope("new").stdout)
        grown = self.rows("diff", "old", "new")["log.py:5:note"]
        self.assertEqual(grown["delta_live_bytes"], 4 * MB)

    def test_a_history_that_is_cut(self):
        device = memory.Device()
        gone = device.alloc(1, frames("a.py:1:f"))
        device.alloc(20, frames("a.py:2:f"))
        device.alloc(300)
        device.history.clear()
        device.alloc(4000, frames("a.py:4:f"))
        del device.history[0]["frames"]
        device.free(gone)
        self.write("s", memory.snapshot(device))
        self.assertEqual(self.live("code", "s"), {BEFORE: 301, "a.py:2:f": 20, "a.py:4:f": 4000})
        self.assertEqual(self.live("code", "s", "--at=end")[BEFORE], 300)

    def test_completed_frees_release_only_if_none_was_requested(self):
        device = memory.training(1)
        device.history = [entry for entry in device.history if entry["action"] != "free_requested"]
        for entry in device.history:
            del entry["time_us"]
        self.write("s", memory.snapshot(device))
        self.assertEqual(self.live("op", "s", "--at=end"), {"aten::randn": 10 * MB})
        self.assertEqual(sum(self.live("op", "s").values()), 45 * MB)

    def test_the_old_layout_as_a_bare_list(self):
        def block(size, state, *history):
            return {"size": size, "state": state, "history": list(history)}

        first = {"real_size": 500, "frames": frames("C:\\src\\a.py:1:f")}
        blocks = [block(512, "active_allocated", first), block(1024, "inactive", first)]
        blocks += [block(2048, "active_allocated"), block(4096, "active_pending_free", first)]
        self.write("s", pickle.dumps([{"device": 2, "total_size": 8192, "blocks": blocks}]))
        self.assertEqual(self.live("code", "s", "--device=gpu:2"), {"a.py:1:f": 500, BEFORE: 2048})

    def test_snapshots_of_several_processes_merge(self):
        self.write("job/a.pickle", memory.snapshot(memory.training()))
        self.write("job/b.pickle", memory.snapshot(memory.training(kept=MB)))
        self.assertEqual(self.live("op", "job")["aten::softmax"], 4 * MB)
        self.assertNotIn("aten::softmax", self.live("op", "job", "--rank=0"))

    def test_a_folder_with_a_trace_opens_as_the_trace(self):
        self.write("job/a.pickle", memory.snapshot(memory.training()))
        self.write("job/t.json", k.trace(two_steps()))
        self.assertEqual(self.json("info", "job")["format"], "kineto")


class Pickles(MemoryCase):
    def test_every_kind_of_plain_value_is_passed_over(self):
        shared, itself = list(range(2500)), []
        itself.append(itself)
        values = [None, True, False, -1, 300, 70000, -(2**40), 2**64 - 1, 1.5, "é" * 200_000]
        values += [b"x", b"x" * 300_000, (), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4), {1: 2}]
        more = [values, shared, list(shared), shared, itself]
        self.write("s", memory.snapshot(memory.training(300), more=more))
        self.assertEqual(self.rows("op", "s", "--select=bytes")["aten::add"]["bytes"], 300 * MB)

    def test_lists_that_begin_alike_stay_apart(self):
        device = memory.Device()
        padding = frames(op="mm")[:1] * 1000  # a list is filled a thousand items at a time
        for line in 1, 2:
            device.alloc(line, padding + frames(f"a.py:{line}:f"))
        device.alloc(4, padding)
        self.write("s", memory.snapshot(device))
        self.assertEqual(self.live("code", "s"), {"a.py:1:f": 1, "a.py:2:f": 2, "(no stack)": 4})

    def test_code_is_refused_by_name_and_never_run(self):
        class Planted:
            def __reduce__(self):
                return os.mkdir, ("planted",)

        for protocol, name in (2, "0x63 (GLOBAL)"), (4, "0x93 (STACK_GLOBAL)"):
            content = memory.snapshot(memory.Device(), protocol=protocol, x=Planted())
            said = self.refused("code", self.write("s", content))
            offset = int(said.split("byte ")[1].split(":")[0])
            self.assertIn(f"opcode {name} would import or call", said)
            self.assertEqual(content[offset], int(name[:4], 16))
        self.assertEqual(os.listdir(self.folder), ["s"])

    def test_a_cut_anywhere_is_an_error(self):
        whole = memory.snapshot(memory.training(1))
        for size in [*range(200, len(whole), 29), len(whole) - 1]:
            self.assertIn("cut short", self.refused("code", self.write("s", whole[:size])), size)

    def test_wrong_shapes(self):
        itself = {"device_traces": []}
        itself["segments"] = [itself]
        segment = {"total_size": 1, "blocks": [{"size": 1, "state": "inactive"}] * 3000}
        for content, complaint in (
            (itself, "'total_size' of a segment is missing"),
            ({"segments": "total_size"}, "'segments' of the pickle is not a list"),
            ({"segments": [], "device_traces": [[3]]}, "a history entry is not a dict"),
            ({"segments": [], "device_traces": [[]]}, "nothing was recorded"),
            ([{"total_size": -1, "blocks": []}], "negative"),
            ([{"total_size": 1, "blocks": [], "device": 2**40}], "over the limit"),
            ([segment] * 3000, "repeats its lists"),
            ({"weights": [1.0]}, "a Python pickle, but not a memory snapshot"),
        ):
            self.assertIn(complaint, self.refused("code", self.write("s", pickle.dumps(content))))

    def test_huge_claims_are_refused_in_little_memory(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

        can_cap = not subprocess.run([OPSCOPE, "--version"], preexec_fn=cap, **QUIET).returncode
        for tail, complaint in (
            (b"](" * 20_000_000, "limit of 200 levels"),
            (b"\x85" * 40_000_000, "limit of 200 levels"),
            (b"]" * 40_000_000, "4 million open values"),
            (b"]" * 1000 + b"a" * 999, "limit of 200 levels"),
            (b"\x8d" + struct.pack("<Q", 2**62), "limit of 16 MiB"),
            (b"B\xff\xff\xff\xff", "cut short"),
            (b"r\xff\xff\xff\x7f.", "numbers more values"),
            (b"j\xff\xff\xff\x7f.", "does not hold"),
            (b"e.", "lacks its mark"),
            (b"Na.", "cannot take them"),
            (b"\x8f.", "opcode 0x8f"),
        ):
            done = subprocess.run(
                [OPSCOPE, "code", "-"],
                input=HEAD + tail,
                preexec_fn=cap if can_cap else None,  # a sanitizer cannot start under a cap
                **QUIET,
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn(complaint, done.stderr.decode())


class Jax(MemoryCase):
    def test_buffers_by_line_and_device(self):
        content = memory.jax(
            ("buffer", "TPU_3(process=0,(1,1,0,0))", 2, 500, ["/s/a.py:1:main", "/s/a.py:5:f"]),
            ("buffer", "TPU_3(process=0,(1,1,0,0))", 1, 30, []),
            ("buffer", "cuda:1", 1, 20, ["/s/a.py:1:main"]),
            ("buffer", "TFRT_CPU_0", 1, 9000, ["/s/a.py:2:main"]),
            ("executable", "cuda:1", 1, 2**60, ["/s/a.py:1:main"]),
        )
        self.assertEqual(self.json("info", self.write("m", content))["format"], "jax_memory")
        for at in "peak", "end":
            want = {"a.py:5:f": 500, "(no stack)": 30}
            self.assertEqual(self.live("code", "m", f"--at={at}"), want)
        self.assertEqual(self.live("code", "m", "--device=gpu:1"), {"a.py:1:main": 20})
        self.assertEqual(self.live("code", "m", "--device=cpu"), {"a.py:2:main": 9000})
        self.assertIn("see the code view", self.opscope("op", "m").stderr)
        self.write("m", gzip.decompress(content)[:-3])
        self.assertIn("cut short", self.refused("code", "m"))

    def test_one_whose_strings_lie_past_the_head(self):
        samples = [("buffer", "cpu:0", 1, 1, [f"a.py:{n}:f"]) for n in range(4000)]
        self.assertEqual(len(self.live("code", self.write("m", memory.jax(*samples)))), 4000)


class Tab(ScreenCase):
    def setUp(self):
        super().setUp()
        other = memory.Device(1)
        other.alloc(2 * MB, frames("b.py:1:f"))
        self.args = [self.write("s", memory.snapshot(memory.training(kept=MB), other))]

    def test_it_opens_on_the_peak_and_its_hot_path(self):
        screen = self.screen(self.args, "7")
        self.assertRegex(screen, "gpu:0  █ 49.0 MB in use  · 100 MB reserved")
        axis = screen.splitlines()[find(screen, "▲")[1]]
        self.assertEqual(axis.count("┴"), 4)
        self.assertEqual(self.cursor(self.args, "7"), "net.py:20:forward")

    def test_keys_move_the_moment_and_the_tree_follows(self):
        end, back, event, device = self.screens(self.args, "7p", "p", "}", "d")
        self.assertRegex(end, r"(?s)14.0 MB on gpu:0 at the end.*▾ all +14.0 MB")
        self.assertIn("at the peak", back)
        self.assertRegex(event, r"(?s)at event 26.*▾ all +19.0 MB")
        self.assertRegex(device, r"(?s)2.00 MB on gpu:1 at the peak.*b.py:1:f")
        self.assertIn("at event 0", self.screen(self.args, "7" + "<" * 40))
        self.assertIn("at event 29", self.screen(self.args, "7+++" + ">" * 40))
        self.assertIn("aten::mm", self.screen(self.args, "7t"))

    def test_a_click_takes_the_columns_highest_moment(self):
        before = self.screen(self.args, "7")
        x, y = find(before, "▲")
        self.assertIn("49.0 MB on gpu:0 at event 25", self.screen(self.args, "7p", click(x, y - 1)))

    def test_one_spike_among_thousands_is_drawn(self):
        device = memory.Device(reserved=0)
        for n in range(3000):
            device.free(device.alloc(MB if n == 1700 else 1))
        screen = self.screen([self.write("s", memory.snapshot(device))], "7p")
        self.assertEqual(screen.splitlines()[find(screen, "1.00 MB")[1]].count("█"), 1)

    def test_details_list_the_rows_blocks(self):
        screen = self.screen(self.args, "7p/note", ENTER, "i", size="100 40")
        self.assertIn("4.00 MB in 4 blocks", screen)
        self.assertRegex(screen, "1.00 MB  event 24, step 4 of the history")

    def test_a_leak_is_shown_as_the_last_steps_end_against_the_firsts(self):
        self.assertEqual(self.cursor(self.args, "a", ENTER), "log.py:5:note")
        screen = self.screen(self.args, "a", ENTER)
        self.assertRegex(screen, r"(?s)\[7 Memory\].*log.py:5:note +1.00 MB +4.00 MB +\+3.00 MB")

    def test_a_refusal_is_shown_on_its_device_and_at_its_moment(self):
        small = memory.Device(1)
        block = small.alloc(3 * MB, frames("b.py:1:f"))
        small.entry("oom", size=999 * MB, device_free=0, frames=frames("b.py:2:f"))
        small.free(block)
        small.alloc(4 * MB)
        self.write("s", memory.snapshot(memory.training(), small))
        screen = self.screen(self.args, "a", ENTER)
        self.assertRegex(screen, r"(?s)3.00 MB on gpu:1 at event 1.*×─.*b.py:1:f")

    def test_the_other_tabs_keep_their_columns(self):
        args = [self.write("t.json", k.trace(two_steps())), "--select=micros"]
        before, inside, after = self.screens(args, "4", "7]]p", "=4")
        self.assertIn("680 B on gpu:0 at the end of step 2", inside)
        self.assertEqual(after.splitlines()[:3], before.splitlines()[:3])

    def test_what_is_on_screen_can_be_exported(self):
        self.screen(self.args, "7}E:export csv out.csv", ENTER)
        self.assertIn(f"{ROOT},0,0,19000000", (self.folder / "out.csv").read_text())

    def test_a_profile_without_allocations_has_no_such_tab(self):
        screen = self.screen([self.write("t.json", k.trace([k.op("a", 0, 5)]))], "7", size="200 24")
        self.assertNotIn("Memory", screen)
        self.assertIn("profile_memory=True", screen)

    def test_every_size_draws(self):
        for size in "1 1", "10 3", "30 8", "40 12", "300 90":
            self.screen(self.args, "7>+i{F", size=size)


if __name__ == "__main__":
    main()
