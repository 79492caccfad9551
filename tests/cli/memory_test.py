"""live_bytes and the other byte metrics, in traces, and the findings about memory."""

import random
from collections import Counter

from fixtures import kineto as k
from fixtures import memory
from fixtures.memory import BEFORE, MB, MemoryCase, change, frames, two_steps
from fixtures.xspace import event, host, plane
from harness import ROOT, main


class Traces(MemoryCase):
    def setUp(self):
        super().setUp()
        self.write("t.json", k.trace(two_steps()))

    def test_the_first_of_equal_peaks_is_taken_and_never_averaged(self):
        want = {BEFORE: 1000, "aten::mm": 500, "aten::sum": 40}
        for step in "mean", "all", "1":
            self.assertEqual(self.live("op", "t.json", f"--step={step}"), want)
        self.assertEqual(self.live("scope", "t.json")["aten::linear/aten::mm"], 500)
        self.assertEqual(self.live("code", "t.json"), {BEFORE: 1000, "train.py:3:fit": 540})

    def test_ops_around_a_holder_have_its_bytes_as_their_total(self):
        rows = self.rows("op", "t.json", "--select=live_bytes")
        self.assertEqual(rows["aten::linear"]["total_live_bytes"], 500)

    def test_a_step_counts_the_blocks_of_earlier_ones(self):
        want = {BEFORE: 800, "aten::mm": 660, "aten::sum": 80}
        self.assertEqual(self.live("op", "t.json", "--step=2"), want)

    def test_the_end_and_single_events(self):
        self.assertEqual(self.live("op", "t.json", "--at=end"), {BEFORE: 600, "aten::sum": 80})
        self.assertEqual(self.live("op", "t.json", "--at=event:0"), {BEFORE: 1000})
        self.assertEqual(self.live("op", "t.json", "--at=event:1")["aten::mm"], 500)

    def test_a_range_of_time_has_its_own_peak(self):
        want = {BEFORE: 800, "aten::mm": 660, "aten::sum": 40}
        self.assertEqual(self.live("op", "t.json", "--time_range=80us..120us"), want)

    def test_each_side_has_its_own_moment(self):
        for sides, growth in (
            (["--at=end", "--step=2", "--base_step=1"], {"aten::sum": 40, BEFORE: -200}),
            (["--at=end", "--base_at=peak"], {"aten::sum": 40, "aten::mm": -500, BEFORE: -400}),
        ):
            rows = self.table("op", "t.json", "--select=live_bytes", *sides)[1:]
            changes = {row["name"]: row["delta_live_bytes"] for row in rows}
            self.assertEqual({name: by for name, by in changes.items() if by}, growth)

    def test_a_filter_does_not_move_the_moment(self):
        args = "op", "t.json", "--select=live_bytes", "--account_type_regexes=aten::sum"
        self.assertEqual(self.rows(*args)[ROOT]["total_live_bytes"], 40)

    def test_the_header_names_device_moment_and_level(self):
        said = self.opscope("op", "t.json", "--select=live_bytes", "--at=end", "--step=1").stdout
        self.assertIn("840 B on gpu:0 at the end of step 1", said.splitlines()[0])

    def test_exports_carry_it(self):
        folded = self.opscope("scope", "t.json", "--select=live_bytes", "--output=folded").stdout
        self.assertIn("aten::linear;aten::mm 500\n", folded)
        self.assertIn(f"{BEFORE} 1000\n", folded)
        moment = self.json("op", "t.json", "--select=live_bytes")["memory"]
        self.assertEqual(moment, {"device": "gpu:0", "rank": 0, "event": 2, "level": 1540})

    def test_a_summary_file_keeps_the_blocks(self):
        self.opscope("summarize", "t.json", "--output=s.opscope")
        for at in "--at=peak", "--at=end":
            self.assertEqual(self.live("op", "s.opscope", at), self.live("op", "t.json", at))

    def test_its_rows_are_absent_beside_other_metrics(self):
        self.assertNotIn(BEFORE, self.rows("op", "t.json", "--select=micros,occurrence"))
        self.assertIn(BEFORE, self.rows("op", "t.json", "--select=micros,live_bytes"))

    def test_wrong_choices_list_the_right_ones(self):
        self.assertIn("peak, end", self.refused("op", "t.json", "--at=noon", status=2))
        self.assertIn("peak, end", self.refused("op", "t.json", "--at=3", status=2))
        self.assertIn("are: gpu:0\n", self.refused("op", "t.json", "--device=cpu", status=2))
        args = "op", "t.json", "--select=live_bytes", "--at=event:9"
        self.assertIn("to event:8", self.refused(*args, status=2))

    def test_a_profile_without_allocations_says_what_to_record(self):
        self.write("t.json", k.trace([k.op("aten::mm", 0, 5)]))
        self.assertIn("profile_memory", self.opscope("op", "t.json", "--select=live_bytes").stderr)

    def test_the_start_is_the_peak_if_nothing_passes_it(self):
        events = [change(1, -300, 9, 700), k.op("a", 2, 5), change(3, 300, 1, 1000)]
        self.write("t.json", k.trace(events))
        self.assertEqual(self.live("op", "t.json"), {BEFORE: 1000})

    def test_blocks_outside_any_op(self):
        events = [k.frame("a.py(1): f", 0, 9), k.op("a", 0, 1), change(3, 300, 1, 300)]
        self.write("t.json", k.trace(events))
        self.assertEqual(self.live("scope", "t.json"), {"(no op)": 300})
        self.assertEqual(self.live("code", "t.json"), {"(no stack)": 300})

    def test_ties_between_threads_keep_the_files_order(self):
        ops = [k.op("a", 0, 9), k.op("b", 0, 9, tid=2)]
        changes = [change(1, 5, 1, tid=2), change(4, -5, 1, tid=2), change(4, 7, 1)]
        self.write("t.json", k.trace(ops + changes))
        self.assertEqual(self.live("op", "t.json"), {"a": 7})

    def test_without_addresses_a_release_frees_the_latest_of_its_size(self):
        ops = [k.op(name, 10 * n, 9) for n, name in enumerate("abc")]
        changes = [change(1, 8, 0), change(11, 8, 0), change(21, -8, 0), change(22, -3, 0)]
        self.write("t.json", k.trace(ops + changes))
        self.assertEqual(self.live("op", "t.json"), {"a": 8, "b": 8, BEFORE: 3})
        self.assertEqual(self.live("op", "t.json", "--at=end"), {"a": 8})

    def test_the_fullest_accelerator_is_the_default(self):
        sizes = {None: 900, 0: 10, 1: 20}
        changes = [change(1, size, 1, size, gpu) for gpu, size in sizes.items()]
        self.write("t.json", k.trace([k.op("a", 0, 9), *changes]))
        for device, size in ("", 20), ("gpu:0", 10), ("cpu", 900):
            self.assertEqual(self.live("op", "t.json", f"--device={device}"), {"a": size})
        said = self.opscope("op", "t.json", "--select=live_bytes", "--device=cpu").stdout
        self.assertIn("older memory not counted", said)
        self.assertIn("on cpu", self.findings("t.json", "--device=cpu")["peak_memory"]["message"])

    def test_ranks_are_not_added_up(self):
        for rank, name in enumerate("ab"):
            events = [k.step(1, 0, 9), k.op(name, 0, 9), change(1, 10 + rank, 1, 100 + rank)]
            self.write(f"job/{name}.json", k.trace(events, rank))
        self.assertEqual(self.live("op", "job"), {"b": 11, BEFORE: 90})
        self.assertEqual(self.live("op", "job", "--rank=0"), {"a": 10, BEFORE: 90})

    def test_peak_and_output_bytes_are_of_the_outermost_ops_run(self):
        events = [k.annotation("all", 0, 99), k.op("outer", 10, 50), k.op("inner", 20, 10)]
        sizes = (11, 100, 1), (21, 30, 2), (35, -100, 1), (40, 60, 3), (70, -60, 3), (80, 5, 4)
        events += [change(*size, tid=1 + (size[0] == 35)) for size in sizes]
        self.write("t.json", k.trace(events))
        rows = self.rows("op", "t.json", "--select=peak_bytes,output_bytes")
        got = {name: (row["peak_bytes"], row["output_bytes"]) for name, row in rows.items()}
        self.assertEqual([got["outer"], got["inner"], got["all"]], [(100, 60), (30, 30), (0, 0)])

    def test_residual_bytes_have_no_share(self):
        said = self.opscope("op", "t.json", "--select=residual_bytes").stdout
        self.assertEqual(said.splitlines()[1].split(), ["residual", "total", "name"])

    def test_random_lives_in_a_trace_and_a_snapshot_alike(self):
        for seed in range(5):
            chance, device, events, live = random.Random(seed), memory.Device(), [], {}
            states = [{}]
            for n in range(60):
                if live and chance.random() < 0.45:
                    address = chance.choice(sorted(live))
                    device.free(address)
                    events.append(change(10 * n, -live.pop(address)[1], address, tid=2))
                else:
                    op, size = chance.choice("abcd"), chance.randrange(1, 1 << 34)
                    address = device.alloc(size, frames(op=op))
                    live[address] = f"aten::{op}", size
                    events += [k.op(f"aten::{op}", 10 * n, 5), change(10 * n + 1, size, address)]
                states.append(sum((Counter(dict([held])) for held in live.values()), Counter()))
            chance.shuffle(events)
            files = self.write("t.json", k.trace(events)), self.write("s", memory.snapshot(device))
            moment = chance.randrange(60)
            wanted = {"end": states[-1], f"event:{moment}": states[moment]}
            wanted["peak"] = max(states, key=lambda state: sum(state.values()))
            for file in files:
                for at, want in wanted.items():
                    self.assertEqual(self.live("op", file, f"--at={at}"), want, (seed, file, at))


class XSpace(MemoryCase):
    def change(self, start, address, level, size=None, **stats):
        sizes = {"requested_bytes": size - 1, "allocation_bytes": size} if size else {}
        name = "MemoryAllocation" if size else "MemoryDeallocation"
        return event(name, start, 0, addr=address, bytes_allocated=level, **sizes, **stats)

    def test_a_tpus_scratch_space_is_part_of_its_level(self):
        def on_tpu(*change, scratch):
            free = 10_000 - change[2] - scratch
            return self.change(
                *change, index_on_host=1, bytes_reserved=scratch, bytes_available=free
            )

        changes = [on_tpu(1, 7, 356, 256, scratch=0), on_tpu(2, 8, 868, 512, scratch=8632)]
        changes.append(on_tpu(3, 7, 612, scratch=0))
        ops = plane("/device:TPU:1", [("XLA Ops", [event("%a = f32[] add()", 0, 9, "a")])])
        self.write("t.pb", host(changes) + ops)
        want = {"(no op)": 768, BEFORE: 100, "(reserved by programs)": 8632}
        self.assertEqual(self.live("op", "t.pb"), want)
        self.assertEqual(self.live("op", "t.pb", "--at=end"), {"(no op)": 512, BEFORE: 100})
        self.assertIn("9.50 kB, 95% of", self.findings("t.pb")["memory_full"]["message"])

    def test_the_hosts_allocators_add_up(self):
        changes = [
            self.change(1, 7, 1256, 256, allocator_name="mklcpu"),
            self.change(2, 8, 532, 512, allocator_name="gpu_host_bfc"),
        ]
        self.write("t.pb", host([event("a:Add", 0, 9), *changes]))
        self.assertEqual(self.live("op", "t.pb"), {"Add": 768, BEFORE: 1020})
        self.assertEqual(self.live("op", "t.pb", "--at=event:1"), {"Add": 256, BEFORE: 1020})
        self.assertEqual(self.rows("op", "t.pb", "--select=bytes")["Add"]["bytes"], 766)


class Findings(MemoryCase):
    def growing(self, *rises, stacks=True):
        events, level = [], 0
        for n, rise in enumerate((5 * MB, *rises)):
            t, level = 100 * n, level + rise
            events += [k.step(n, t, 100), k.annotation("scoring", t + 5, 30)]
            events += [k.op("aten::exp", t + 10, 9), change(t + 11, rise, n + 1, level)]
            if stacks:
                events += [k.frame("train.py(1): fit", t + 1, 90), k.frame("m.py(4): f", t + 6, 20)]
                events.append(k.frame("torch/nn/functional.py(9): exp", t + 8, 15))
        gpus = [{"id": 0, "name": "GPU", "totalGlobalMem": 15_200_000}]
        return self.write("t.json", {**k.trace(events), "deviceProperties": gpus})

    def test_a_leak_names_the_users_deepest_line_and_comes_first(self):
        first = self.json("advise", self.growing(100_000, 50_000, 150_000))["findings"][0]
        self.assertEqual((first["checker"], first["row"]), ("memory_leak", "m.py:4:f"))
        self.assertRegex(first["message"], "100 kB a step .* at m.py:4:f, .* about 99 steps")

    def test_without_stacks_a_leak_names_the_scope(self):
        found = self.findings(self.growing(64_000, 64_000, stacks=False))["memory_leak"]
        self.assertIn("in scoring/aten::exp", found["message"])

    def test_what_is_no_leak(self):
        for rises in [MB], [63_999] * 3, [MB, 0, MB], [MB, 1, 1]:
            self.assertNotIn("memory_leak", self.findings(self.growing(*rises)), rises)

    def test_a_line_that_is_reached_in_two_ways_is_one_culprit(self):
        device = memory.Device()
        for n in range(4):
            for line in 2, 3:
                device.alloc(MB, frames("a.py:1:main", f"a.py:{line}:step", "b.py:7:keep"))
            device.annotate("END", f"ProfilerStep#{n}")
        found = self.findings(self.write("s", memory.snapshot(device)))["memory_leak"]
        self.assertRegex(found["message"], "2.00 MB a step .* at b.py:7:keep")

    def refusing(self, request):
        events = [k.frame("a.py(5): grow", 0, 50), k.op("aten::cat", 1, 9)]
        events += [change(2, 600, 1, 700, reserved=1000), k.op("aten::zeros", 20, 9)]
        for t in 21, 22:
            events.append(change(t, request, 0, 700, reserved=1000, name="[OutOfMemory]"))
        return self.write("t.json", k.trace(events))

    def test_out_of_memory(self):
        first = self.json("advise", self.refusing(301))["findings"][0]
        self.assertEqual((first["checker"], first["severity"]), ("out_of_memory", "high"))
        self.assertRegex(
            first["message"],
            r"gpu:0 ran out 2 times.* aten::zeros at a.py:5:grow asked for 301 B, with 700 B in use"
            r" and 1.00 kB reserved.* smaller batch.* aten::cat \(600 B.*recording\) \(100 B",
        )
        self.assertNotIn("fragment", first["message"])
        self.assertEqual(self.rows("op", "t.json", "--select=bytes")[ROOT]["total_bytes"], 600)

    def test_a_request_that_the_cache_would_cover_failed_from_fragmentation(self):
        found = self.findings(self.refusing(300))["out_of_memory"]
        self.assertIn("fragmentation", found["message"])

    def test_running_out_comes_before_the_leak_that_caused_it(self):
        device = memory.training(kept=MB)
        device.entry("oom", size=95 * MB, device_free=MB, frames=frames("n.py:2:f", op="mm"))
        found = self.findings(self.write("s", memory.snapshot(device)))
        self.assertEqual(list(found)[:2], ["out_of_memory", "memory_leak"])
        self.assertIn("14.0 MB in use and 100 MB reserved", found["out_of_memory"]["message"])
        self.assertEqual(found["memory_leak"]["row"], "log.py:5:note")

    def test_fragmentation_compares_the_highest_of_each(self):
        def cached(used, reserved, **settings):
            device = memory.Device(reserved=0)
            device.reserve(reserved * MB)
            device.free(device.alloc(used * MB))
            device.reserve(-reserved * MB)
            self.write("s", memory.snapshot(device, allocator_settings=settings))
            return self.findings("s").get("memory_fragmentation", {}).get("message")

        self.assertRegex(cached(1499, 2000), "2.00 GB .* 1.50 GB .*expandable_segments:True")
        self.assertNotIn("expandable", cached(1499, 2000, expandable_segments=True))
        self.assertIsNone(cached(1500, 2000))
        self.assertIsNone(cached(44, 300))
        self.assertIsNotNone(cached(43, 300))


if __name__ == "__main__":
    main()
