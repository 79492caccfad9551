"""What the steps are when markers repeat, lag, stand empty or are of another kind."""

import harness
from fixtures import kineto as k, recordings
from fixtures.xspace import event, host, plane


def tpu(ops, steps, number=0):
    ops = [event(f"%{name} = f32[] add()", start, length, name) for name, start, length in ops]
    steps = [event(str(step), start, length) for step, start, length in steps]
    return plane(f"/device:TPU:{number}", [("XLA Ops", ops), ("Steps", steps)])


class Markers(recordings.Case):
    def mean(self, content, row, *options):
        return self.rows("op", self.write("recording", content), *options)[row]["micros"]

    def test_numbers_that_restart_are_further_steps(self):
        numbers = [5, 6, 7, 5, 6, 5]
        line = [event("train", 100 * i, 10 + i, step_num=n) for i, n in enumerate(numbers)]
        line += [event("fc:MatMul", 100 * i, 6) for i in range(6)]
        self.assertEqual(self.steps(host(line)), {5: 10, 6: 11, 7: 12, 8: 13, 9: 14, 11: 15})
        self.assertEqual(self.mean(host(line), "MatMul"), 6)

    def test_markers_that_overlap_on_other_threads_are_one_step(self):
        def line(offset):
            return [event("train", t + offset, 50, step_num=0) for t in (0, 100)]

        nested = [event("inner", 2, 5, step_num=0), event("fc:MatMul", 3, 1)]
        self.assertEqual(self.steps(host(line(0) + nested, line(20))), {0: 50, 1: 50})

    def test_a_tpus_ops_go_by_its_own_steps(self):
        markers = host([event("train", 10 * i, 5, step_num=7 + i) for i in range(2)])
        ops = [("a", 100, 30), ("a", 200, 50)]
        for numbers in (7, 8), (0, 1):
            content = markers + tpu(ops, [(numbers[0], 90, 100), (numbers[1], 190, 100)])
            content += tpu([("b", 100, 4)], [(numbers[0], 0, 50), (numbers[1], 50, 100)], 1)
            self.assertEqual(self.steps(content), {7: 5, 8: 5})
            self.assertEqual(self.mean(content, "a"), 40)
            self.assertEqual(self.mean(content, "a", "--step=8"), 50)
            self.assertEqual(self.mean(content, "b", "--step=8"), 4)

    def looping(self, *last):
        events = [k.step(n, 100 * n, 100) for n in range(3)]
        return k.trace(events + [k.op("mm", 10, 60), k.op("mm", 110, 60), *last])

    def test_a_last_step_with_no_op_is_in_no_mean(self):
        closing = k.call(9, 210, 20, "cudaDeviceSynchronize")
        for last in [], [closing], [k.annotation("enumerate(DataLoader)", 210, 5)]:
            self.assertEqual(self.mean(self.looping(*last), "mm"), 60)
        self.assertEqual(len(self.steps(self.looping(closing))), 3)
        listed = self.opscope("steps", "recording", "--step=all").stdout
        self.assertRegex(listed, r"\n +2 .* empty")
        self.assertEqual(self.mean(self.looping(closing), closing["name"], "--step=2"), 20)

    def test_a_last_step_with_any_work_counts(self):
        graph = [k.call(1, 210, 2, "cudaGraphLaunch"), k.kernel("k", 1, 400, 9)]
        for last in [k.op("add", 250, 1, tid=2)], graph:
            self.assertEqual(self.mean(self.looping(*last), "mm"), 40)

    def test_a_last_step_is_left_out_only_if_it_is_empty_on_every_rank(self):
        for rank, last in enumerate([[], [k.op("mm", 210, 60)]]):
            self.write(f"job/{rank}.json", k.trace(self.looping(*last)["traceEvents"], rank))
        self.assertEqual(self.rows("op", "job")["mm"]["micros"], 100)

    def serving(self, *names):
        events = [k.op("mm", 100 * n + 10, 30) for n in range(3)]
        for depth, name in enumerate(names):
            events += [k.annotation(name % n, 100 * n + depth, 80 - 9 * depth) for n in range(3)]
        return events

    def test_a_servers_outer_iterations_are_its_steps(self):
        sglang, vllm = "step[DECODE bs=%d]", "execute_context_0(0)_generation_%d(8)"
        for names in [sglang], [vllm], ["execute_%d_context_1(9)_generation_0(0)"], [sglang, vllm]:
            self.assertEqual(self.steps(k.trace(self.serving(*names))), {0: 80, 1: 80, 2: 80})
            self.assertEqual(self.mean(k.trace(self.serving(*names)), "mm"), 30)

    def test_iterations_yield_to_markers_and_one_is_not_enough(self):
        events = self.serving("step[DECODE bs=%d]")
        self.assertEqual(self.steps(k.trace(events + [k.step(4, 0, 300)])), {4: 300})
        self.assertEqual(self.steps(k.trace(events[:4])), {0: 240})

    def test_every_view_says_when_much_is_in_no_step(self):
        markers = [event("train", 100 * i, 5, step_num=i) for i in range(2)]
        self.write("late.pb", host(markers, [event("a:Add", 1, 10), event("a:Add", 120, 90)]))
        self.write("sound.pb", host(markers, [event("a:Add", 1, 90), event("a:Add", 120, 10)]))
        for view in "scope", "code", "graph", "op":
            said = self.opscope(view, "late.pb").stderr
            self.assertIn("90% of the op time is in no step; --step=all", said)
        self.assertEqual(self.opscope("op", "late.pb", "--step=all").stderr, "")
        self.assertEqual(self.opscope("op", "sound.pb").stderr, "")

    def test_a_comparison_says_when_a_side_has_no_markers(self):
        self.write("bare.json", k.trace([k.op("mm", 0, 9)]))
        self.write("copy.json", k.trace([k.op("mm", 0, 9)]))
        self.write("a.json", self.looping())
        self.write("b.json", self.looping())
        for args in ("diff", "bare.json", "copy.json"), ("scope", "a.json", "--base=bare.json"):
            self.assertIn("no step markers whole recordings", self.opscope(*args).stderr)
        self.assertEqual(self.opscope("diff", "a.json", "b.json").stderr, "")

    def test_a_tpu_may_still_be_at_a_step_from_before_the_recording(self):
        markers = host([event("train", 10 * i, 5, step_num=7 + i) for i in range(2)])
        content = markers + tpu([("a", 10, 30), ("a", 110, 50)], [(6, 0, 100), (7, 100, 100)])
        self.assertEqual(self.mean(content, "a", "--step=7"), 50)

    def test_a_comparison_of_jobs_says_so_too(self):
        for name in "old/0.json", "old/1.json", "new/0.json", "new/1.json":
            self.write(name, k.trace([k.op("mm", 0, 9)], int(name[4])))
        self.assertIn("no step markers", self.opscope("diff", "old", "new").stderr)

    def test_a_pause_between_a_tpus_steps_is_no_regression_and_hides_none(self):
        for name, gap, pause in ("old", 5, 0), ("paused", 5, 50_000), ("slow", 60, 50_000):
            starts = [(100 + gap) * n + pause * (n > 3) for n in range(8)]
            ops = [("a", start + 1, 90) for start in starts]
            self.write(name, tpu(ops, [(n, start, 100) for n, start in enumerate(starts)]))
        self.assertIn("(+0.0%)", self.opscope("diff", "old", "paused", "--fail_over=5").stdout)
        self.opscope("diff", "old", "slow", "--fail_over=5", status=3)


if __name__ == "__main__":
    harness.main()
