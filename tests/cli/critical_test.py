"""Critical time, the true step time, what-if and step markers."""

import random

import harness
from driver import ScreenCase
from fixtures import kineto, random_profiles, tf_files, xspace
from fixtures.job import Job as RankedJob
from fixtures.kineto import annotation, call, frame, op, step
from fixtures.simulation import Job, kernel, random_body

ROOT, OVERHEAD = "_TFProfRoot", "(Python and framework overhead)"
UNRECORDED = "(device work that was not recorded)"


class Case(ScreenCase):
    def critical(self, content, *options, view="op"):
        """The rows that have any, over the whole recording unless a step is asked for."""
        self.write("t", kineto.trace(content) if isinstance(content, list) else content)
        rows = self.table(view, "t", "--select=critical_micros", "--step=all", *options)
        return {
            row["name"]: row["critical_micros"]
            for row in rows
            if row["critical_micros"] and row["name"] != ROOT
        }

    def length(self, content, *options):
        return sum(self.critical(content, *options).values())

    def step_times(self, content, *options):
        self.write("t", kineto.trace(content) if isinstance(content, list) else content)
        return [s["critical_micros"] for s in self.json("info", "t", *options)["steps"]]


def synchronize(start, length, name="cudaDeviceSynchronize"):
    return call(99, start, length, name)


class Path(Case):
    def test_a_wait_gets_only_its_overhead(self):
        events = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 12, 500), synchronize(10, 505)]
        self.assertEqual(
            self.critical(events), {"mm": 508, "cudaLaunchKernel": 4, "cudaDeviceSynchronize": 3}
        )

    def test_a_wait_that_returns_just_before_its_kernel_ends(self):
        events = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 12, 500), synchronize(10, 499)]
        self.assertEqual(self.critical(events + [op("next", 509, 91)])["mm"], 505)

    def test_a_kernel_that_nothing_waits_for_costs_nothing(self):
        events = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 12, 500), op("slow", 10, 990)]
        self.assertEqual(self.critical(events), {"mm": 6, "cudaLaunchKernel": 4, "slow": 990})

    def test_the_path_crosses_streams(self):
        events = [op("a", 0, 10), call(1, 4, 4), op("b", 10, 10), call(2, 14, 4)]
        events += [kernel("ka", 1, 12, 500), kernel("kb", 2, 515, 300, stream=20)]
        self.assertEqual(self.critical(events), {"a": 508, "b": 303, "cudaLaunchKernel": 4})

    def test_a_recorded_synchronization_wins_over_the_last_work_to_end(self):
        events = [op("a", 0, 10), call(1, 4, 4), op("b", 10, 10), call(2, 14, 4)]
        events += [kernel("ka", 1, 12, 500), kernel("kb", 2, 22, 495, stream=20)]
        events += [synchronize(20, 500, "cudaStreamSynchronize")]
        self.assertGreater(self.critical(events)["b"], 495)
        told = kineto.kernel("Stream Sync", 99, 20, 499, category="cuda_sync")
        self.assertGreater(self.critical(events + [told])["a"], 500)

    def test_a_recorded_mark_wins_over_the_last_work_to_end(self):
        events = [op("a", 0, 10), call(1, 4, 4), call(2, 10, 2, "cudaEventRecord")]
        events += [op("b", 12, 10), call(3, 14, 4), call(4, 22, 2, "cudaEventRecord")]
        events += [kernel("ka", 1, 12, 500), kernel("kb", 3, 22, 505, stream=20)]
        mark = {"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 2, "correlation": 5}
        fenced = [call(5, 24, 2, "cudaStreamWaitEvent"), op("c", 26, 10), call(6, 28, 4)]
        fenced += [kernel("kc", 6, 530, 100, stream=30)]
        for name, more in ("Stream Wait Event", fenced), ("Event Sync", []):
            more = more or [call(5, 24, 506, "cudaEventSynchronize")]
            told = kineto.event("cuda_sync", name, 24, 1, mark, pid=0, tid=30)
            self.assertNotIn("ka", self.critical(events + more, "--group_by=kernel"))
            self.assertIn("ka", self.critical(events + more + [told], "--group_by=kernel"))

    def test_a_blocking_copy_and_a_full_queue_hand_the_path_on(self):
        start = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 12, 500)]
        copy = kineto.kernel("Memcpy DtoH", 2, 513, 5, category="gpu_memcpy")
        events = start + [op("cpu", 10, 520), call(2, 11, 510, "cudaMemcpyAsync"), copy]
        self.assertEqual(self.critical(events)["mm"], 508)
        queued = [call(2, 10, 2), kernel("k2", 2, 513, 400), call(3, 13, 505)]
        events = start + queued + [kernel("k3", 3, 914, 10), op("slow", 518, 1000)]
        self.assertEqual(self.critical(events)["mm"], 508)

    def test_work_that_was_not_recorded_is_said_to_be(self):
        events = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 908, 92)]
        self.assertEqual(self.critical(events), {UNRECORDED: 900, "mm": 96, "cudaLaunchKernel": 4})
        lost = [op("mm", 0, 10), synchronize(10, 1000)]
        self.assertEqual(self.critical(lost)[UNRECORDED], 980)

    def test_a_backlog_counts_in_the_step_that_waited_for_it(self):
        events = [step(1, 0, 50), step(2, 50, 50), kernel("old", 1, 0, 700)]
        events += [op("a", 5, 10), call(5, 6, 4), kernel("ka", 5, 701, 99)]
        events += [op("b", 55, 10), call(6, 56, 4), kernel("kb", 6, 801, 199)]
        self.assertEqual(self.critical(events, "--step=1"), {"old": 700, "a": 100})
        self.assertEqual(self.step_times(events), [800, 200])

    def test_device_events_alone(self):
        events = [kernel("a", 0, 0, 100), kernel("b", 0, 400, 100)]
        self.assertEqual(
            self.critical(events), {"a": 100, "b": 100, "(gaps: the host was not recorded)": 300}
        )

    def test_autograd_drives_and_a_pinning_thread_does_not(self):
        events = [step(1, 0, 100), annotation("backward", 10, 80), op("pin", 0, 100, tid=3)]
        events += [op("autograd::engine::evaluate_function: F", 20, 50, tid=2)]
        self.assertEqual(
            self.critical(events),
            {"autograd::engine::evaluate_function: F": 50, "backward": 30, OVERHEAD: 20},
        )

    def test_time_in_no_op_goes_to_the_innermost_of_each_view(self):
        events = [step(1, 0, 100), frame("a.py(1): f", 10, 80), annotation("load", 20, 60)]
        events += [frame("nn.Module: Net_0", 30, 40), op("mm", 40, 10)]
        self.assertEqual(self.critical(events), {"load": 50, "mm": 10, OVERHEAD: 40})
        self.assertEqual(
            self.critical(events, view="scope"),
            {"load": 20, "load/Net_0": 30, "load/Net_0/mm": 10, OVERHEAD: 40},
        )
        self.assertEqual(
            self.critical(events, view="code"),
            {"a.py:1:f": 40, "nn.Module: Net_0": 40, OVERHEAD: 20},
        )

    def test_a_collective_on_the_host_is_waited_for(self):
        events = [step(1, 0, 1000), op("c10d::allreduce_", 0, 20), op("add", 920, 80)]
        events += [annotation("gloo:all_reduce", 25, 885, tid=2)]
        self.assertEqual(self.critical(events)["gloo:all_reduce"], 885)

    def test_a_pool_shares_each_moment(self):
        e = xspace.event
        content = xspace.host(
            [e("train", 0, 100, step_num=1), e("run", 5, 90)],
            [e("a:A", 10, 60)],
            [e("b:B", 30, 60)],
        )
        self.assertEqual(self.critical(content), {"A": 40, "B": 40, "run": 10, OVERHEAD: 10})

    def test_a_tpu_is_waited_for_in_silence_and_keeps_its_own_gaps(self):
        e = xspace.event
        lines = [("XLA Modules", [e("m(1)", 100, 500), e("m(1)", 600, 400)])]
        lines += [("XLA Ops", [e("dot.1", 100, 300), e("add.1", 700, 300)])]
        content = xspace.host([e("train", 0, 1100, step_num=1), e("after", 1020, 80)])
        self.assertEqual(
            self.critical(content + xspace.plane("/device:TPU:0", lines)),
            {"dot": 300, "add": 300, "(gaps inside a device program)": 300}
            | {"after": 80, OVERHEAD: 120},
        )

    def test_with_no_marker_the_busiest_thread_leads(self):
        e = xspace.event
        chatter = [e("tick", t, 1) for t in range(0, 100, 10)]
        content = xspace.host(chatter, [e("run", 0, 100)], [e("a:A", 40, 10)])
        self.assertEqual(self.critical(content), {"run": 90, "A": 10})

    def test_a_graph_follows_the_input_that_ended_last(self):
        node, ran = tf_files.node, tf_files.ran
        graph = node("a", "A") + node("b", "B") + node("c", "C", ["a", "b"])
        runs = [ran("a", 1000, 70), ran("b", 1000, 50), ran("c", 1080, 20)]
        self.write("graph", graph)
        content = tf_files.run_meta({"/job:localhost/replica:0/task:0/device:CPU:0": runs})
        self.assertEqual(self.critical(content, "graph"), {"A": 70, "C": 20, OVERHEAD: 10})
        self.assertEqual(self.critical(content, "graph", "--what_if=A=0.1"), {"B": 50, "C": 20})

    def test_ranks_give_their_mean(self):
        for rank, length in enumerate((100, 300)):
            self.write(
                f"job/{rank}.json", kineto.trace([step(1, 0, length), op("a", 0, length)], rank)
            )
        args = "op", "job", "--select=critical_micros,micros"
        self.assertEqual(
            [self.rows(*args)["a"][c] for c in ("critical_micros", "micros")], [200, 400]
        )
        self.assertEqual(self.rows(*args, "--rank=1")["a"]["critical_micros"], 300)

    def test_people_get_it_first_and_programs_when_they_ask(self):
        self.write("t", kineto.trace(kineto.training()))
        self.assertTrue(self.opscope("op", "t").stdout.splitlines()[1].startswith("critical"))
        data = self.opscope("op", "t", "--output=csv").stdout
        self.assertNotIn("critical", data)
        self.assertNotIn(OVERHEAD, self.opscope("diff", "t", "t", "--output=csv").stdout)


class Properties(Case):
    def check_sums(self, content, length):
        for view in "scope", "code", "op":
            self.write("t", content)
            rows = self.table(view, "t", "--select=critical_micros", "--step=all")
            if view == "op" or len(rows) > 1:
                total = sum(row["critical_micros"] for row in rows if row["name"] != ROOT)
                self.assertAlmostEqual(total, length, delta=0.001 * len(rows), msg=view)
        self.assertEqual(self.critical(content, "--what_if=.*=1"), self.critical(content))

    def test_rows_add_up_and_a_scale_of_1_changes_nothing(self):
        for seed in range(24):
            rng = random.Random(seed)
            events = (
                Job().run(random_body(rng)).events
                if seed % 2
                else random_profiles.torch_events(rng)
            )
            if seed % 4 == 1:  # clocks that disagree, and events that are lost
                events = [
                    {**e, "ts": e["ts"] + rng.randrange(-30, 30)}
                    for e in events
                    if rng.random() < 0.9
                ]
            timed = [e for e in events if e["ph"] == "X"]
            length = max(e["ts"] - kineto.EPOCH + e["dur"] for e in timed) - min(
                e["ts"] - kineto.EPOCH for e in timed
            )
            with self.subTest(seed):
                self.check_sums(kineto.trace(events), length)

    def test_a_prediction_is_close_to_the_rerun(self):
        for seed in range(30):
            rng = random.Random(seed)
            body, runtime = random_body(rng), ("cuda", "hip")[seed % 2]
            recorded = Job(runtime=runtime).run(body)
            name = rng.choice(sorted({e["name"] for e in recorded.events if e["cat"] == "cpu_op"}))
            scale = rng.choice((0, 0.5, 3))
            rerun = Job({name: scale}, runtime).run(body)
            with self.subTest(seed=seed, name=name, scale=scale):
                predicted = self.length(recorded.trace(), f"--what_if={name}={scale}")
                self.assertAlmostEqual(predicted, rerun.now, delta=0.01 * recorded.now)


def run_ahead(device):
    return Job().run(lambda job: job.op("mm", 100, device), steps=4).trace()


class Steps(Case):
    def test_the_gate_sees_a_gpu_that_lags(self):
        self.write("old", run_ahead(1000))
        self.write("new", run_ahead(1300))
        verdict = self.opscope("diff", "old", "new", "--fail_over=10", status=3).stdout
        self.assertIn("(+29.2%)", verdict)
        self.opscope("diff", "old", "old", "--fail_over=0")
        second = self.json("info", "new")["steps"][1]
        self.assertEqual((second["micros"], second["critical_micros"]), (106, 1301))
        self.assertIn("1.30 ms", self.screen(["new"], "5"))

    def jax(self, starts):
        e = xspace.event
        return xspace.host(
            [e("train", t, 100, step_num=n) for n, t in enumerate(starts)]
            + [e("a:A", starts[-1] + 100, 900)]
        )

    def test_mfu_is_of_the_true_step_whatever_else_is_selected(self):
        shapes = {"Input Dims": [[1000, 1000]] * 2, "Input type": ["c10::BFloat16"] * 2}
        events = [step(1, 0, 20), op("aten::mm", 0, 10, shapes), call(1, 4, 4)]
        self.write("t", kineto.trace(events + [kernel("gemm", 1, 10, 1990)]))
        rows = self.rows("op", "t", "--select=mfu", "--peaks=bf16:2")
        self.assertEqual(rows[ROOT]["total_mfu"], 50)

    def test_a_range_within_a_step_names_both(self):
        self.write("t", Job().run(two_limits).trace())
        table = self.opscope("op", "t", "--step=1", "--time_range=0ms..2ms").stdout
        self.assertIn("step 1 from 0 to 2.00 ms", table)

    def test_a_gap_belongs_to_the_step_before_it_but_one_long_pause_does_not(self):
        self.assertEqual(self.step_times(self.jax([0, 150, 300, 470])), [150, 150, 170, 150])
        self.assertEqual(self.step_times(self.jax([0, 150, 9000, 9150])), [150] * 4)
        often = self.step_times(self.jax([0, 150, 300, 3000, 3150, 3300, 6000]))
        self.assertEqual(often[:6], [150, 150, 2700] * 2)

    def tpu(self, device):
        """The host hands over a program a step, and then waits for the one before."""
        e, host, helper, modules, ops, steps = xspace.event, [], [], [], [], []
        now, free = 0, 0
        for n in range(4):
            host += [e("train", now, 400, step_num=n + 1), e("prepare", now, 350)]
            helper += [e("DoEnqueueProgram", now + 350, 10, _p=100 + n)]
            begin = max(free, now + 360)
            modules += [e("m(1)", begin, device, _c=100 + n)]
            ops += [e("dot.1", begin, device)]
            steps += [e(str(n), begin, device)]
            now, free = max(now + 400, free + 30), begin + device
        lines = [("XLA Modules", modules), ("XLA Ops", ops), ("Steps", steps)]
        return xspace.host(host, helper) + xspace.plane("/device:TPU:0", lines), free

    def test_a_tpus_steps_are_tied_to_the_hosts_by_its_programs(self):
        self.assertEqual(self.step_times(self.tpu(2000)[0]), [2360, 2000, 2000, 2000])
        marked = self.step_times(self.tpu(5000)[0], "--step_marker=prepare")
        self.assertEqual(marked, [5360, 5000, 5000, 5000])

    def test_programs_that_are_handed_over_late_take_the_marked_steps_in_order(self):
        e = xspace.event
        host = [e("call", 10 * n, 5) for n in range(3)]
        helper = [e("DoEnqueueProgram", 100 + n, 1, _p=7 + n) for n in range(3)]
        modules = [e("m(1)", 200 + 500 * n, 500, _c=7 + n) for n in range(3)]
        ops = [e("dot.1", 200 + 500 * n, 500) for n in range(3)]
        device = xspace.plane("/device:TPU:0", [("XLA Modules", modules), ("XLA Ops", ops)])
        self.write("t", xspace.host(host, helper) + device)
        for number in range(3):
            rows = self.rows("op", "t", "--step_marker=call", f"--step={number}")
            self.assertEqual(rows["dot"]["micros"], 500)

    def test_a_faster_tpu_frees_its_host_until_that_is_the_limit(self):
        for scale in 0.5, 0.05:
            predicted = self.length(self.tpu(2000)[0], f"--what_if=dot={scale}")
            self.assertAlmostEqual(predicted, self.tpu(int(2000 * scale))[1], delta=100)

    def loop(self):
        events = []
        for t in range(0, 4000, 1000):
            events += [frame("nn.Module: Net_0", t, 600), op("mm", t + 10, 500)]
            events += [annotation("Optimizer.step#SGD.step", t + 900, 100), op("add", t + 910, 80)]
        return events

    def test_a_step_marker_makes_steps_that_last_until_the_next(self):
        self.assertEqual(self.step_times(self.loop(), r"--step_marker=Net_\d"), [1000] * 4)
        for marker in "Net_0", "mm", "Optimizer.*":
            rows = self.rows("op", "t", f"--step_marker={marker}", "--select=micros")
            self.assertEqual([rows[name]["micros"] for name in ("mm", "add")], [500, 80], marker)

    def test_the_end_of_the_loop_is_no_step_though_the_host_waits_long_in_it(self):
        job = Job()
        for _ in range(4):
            for name in "mm", "relu", "mm", "update":
                job.op(name, 20, 999)
        job.synchronize()
        self.write("t", job.trace())
        for select in [], ["--select=micros"]:
            table = self.opscope("op", "t", "--step_marker=update", *select).stdout
            self.assertIn("mean of 3 steps, 4.00 ms wall", table)
        steps = self.opscope("steps", "t", "--step_marker=update", "--step=all").stdout
        self.assertIn("partial", steps)

    def test_runs_side_by_side_are_one_step(self):
        replicas = [{**event, "tid": 9, "ts": event["ts"] + 5} for event in self.loop()]
        times = self.step_times(self.loop() + replicas, "--step_marker=mm")
        self.assertEqual(times[:3], [1000] * 3)

    def test_a_rank_that_lacks_the_marker_is_named(self):
        self.write("a", kineto.trace(self.loop(), 0))
        self.write("b", kineto.trace([op("add", 0, 10)], 1))
        said = self.opscope("op", "a", "b", "--step_marker=mm").stderr
        self.assertIn("b: step_marker matches nothing", said)
        self.assertNotIn("a: step_marker", said)

    def test_it_replaces_the_recordings_own(self):
        self.assertEqual(
            len(self.step_times(self.loop() + [step(7, 0, 4000)], "--step_marker=mm")), 4
        )

    def test_what_repeats_is_suggested_and_one_key_takes_it(self):
        self.write("t", kineto.trace(self.loop()))
        self.assertIn(r"--step_marker='Optimizer\.step#SGD\.step'", self.opscope("op", "t").stderr)
        before, after, undone = self.screens(["t"], "", "T", "T")
        self.assertIn("T makes each", before)
        self.assertIn("mean of 3 steps", after)
        self.assertIn("whole recording", undone)

    def test_a_marker_that_matches_nothing(self):
        self.write("t", kineto.trace(self.loop()))
        self.assertIn("'nope' matches no", self.refused("op", "t", "--step_marker=nope", status=2))


def two_limits(job):
    job.op("load", 600)
    job.op("mm", 20, 1000)


class WhatIf(Case):
    def setUp(self):
        super().setUp()
        self.job = Job().run(two_limits, steps=10).trace()
        self.write("t", self.job)

    def test_a_faster_op_uncovers_the_next_limit(self):
        self.assertLess(self.critical(self.job)["load"], 700)
        for scale in 0.5, 0.1:
            self.assertEqual(self.critical(self.job, f"--what_if=mm={scale}")["load"], 6000)

    def test_a_wait_for_work_of_no_length_follows_what_comes_before_that(self):
        self.env.update(MALLOC_PERTURB_="255", GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
        events = [op("mm", 0, 10), call(1, 4, 4), kernel("k", 1, 12, 500), call(2, 10, 4)]
        events += [kernel("nothing", 2, 513, 0), synchronize(14, 502)]
        self.assertEqual(self.length(events), 516)
        self.assertEqual(self.length(events, "--what_if=k=2"), 1016)
        self.assertEqual(self.length(events, "--what_if=k=0.5"), 266)

    def test_rules_add_up_and_match_kernels_and_scopes(self):
        both = self.length(self.job, "--what_if=mm=0.5", "--what_if=load=0.5")
        self.assertAlmostEqual(both, Job({"mm": 0.5, "load": 0.5}).run(two_limits, 10).now, delta=1)
        self.assertAlmostEqual(self.length(self.job, "--what_if=mm_kernel=2"), 20643, delta=1)
        events = [annotation("a=b", 0, 100), op("f<x, y>", 10, 50), op("f<x, y>", 100, 50)]
        self.assertEqual(self.length(events, "--what_if=a=b/f<x, y>=0"), 100)
        self.assertEqual(self.length(events, "--what_if=a=b=0"), 50)

    def test_removing_a_synchronization_lets_the_host_run_ahead(self):
        def body(job):
            two_limits(job)
            job.synchronize()

        waiting = Job().run(body, steps=10)
        freed = self.length(waiting.trace(), "--what_if=cudaStreamSynchronize=0")
        self.assertAlmostEqual(freed, Job().run(two_limits, 10).now, delta=10)

    def test_people_see_it_beside_the_recording(self):
        title, heading, root = self.opscope("op", "t", "--what_if=mm=2").stdout.splitlines()[:3]
        self.assertIn("prediction for mm=2", title)
        self.assertEqual(heading.split()[:2], ["recorded", "predicted"])
        self.assertEqual(root.split()[:4], ["1.06", "ms", "2.07", "ms"])

    def test_usage_errors(self):
        causes = {
            "mm": "not REGEX=SCALE",
            "mm=x": "no number",
            "mm=nan": "no number",
            "mm=": "no number",
        }
        causes |= {"mm=-1": "negative", "m=0.5": "'m' matches nothing", "(=1": "parenthesis"}
        for rule, cause in causes.items():
            self.assertIn(cause, self.refused("op", "t", f"--what_if={rule}", status=2))

    def test_nothing_recorded_passes_for_a_prediction(self):
        self.write("t", Job().run(two_limits).trace())
        halved = "--what_if=mm=0.5"
        self.assertIn("are a prediction", self.opscope("info", "t", halved).stdout)
        self.assertNotIn("wall", self.opscope("op", "t", halved, "--time_range=0ms..2ms").stdout)
        for args in ["op", "--output=timeline"], ["collectives"]:
            self.assertIn("no what_if", self.refused(*args, "t", halved, status=2))

    def test_the_tabs_that_show_the_recording_say_so(self):
        self.write("t", Job().run(two_limits).trace())
        steps, timeline, ops = self.screens(["t", "--what_if=mm=0.5"], "5", "6", "4")
        self.assertIn("as recorded", steps)
        self.assertIn("as recorded", timeline)
        self.assertIn("prediction for", ops)

    def test_the_next_limit_follows_the_rows_that_changed(self):
        self.write("t", kineto.trace([op("a", 0, 10), op("b", 10, 20), op("c", 30, 300)]))
        lines = self.opscope("op", "t", "--what_if=b=0").stdout.splitlines()
        self.assertEqual([line.split()[-1] for line in lines[3:]], ["b", "c", "a"])

    def test_a_predicted_change_is_no_noise(self):
        events = [step(0, 0, 100), op("mm", 0, 100), step(1, 100, 900), op("mm", 100, 900)]
        self.write("t", kineto.trace(events))
        self.assertNotIn("~", self.opscope("op", "t", "--what_if=mm=0.9").stdout)
        self.assertIn("~", self.opscope("diff", "t", "t", "--what_if=mm=0.9").stdout)

    def test_a_base_needs_no_events(self):
        self.write("t", Job().run(two_limits).trace())
        self.opscope("summarize", "-", "--output=base", stdin=(self.folder / "t").read_bytes())
        self.opscope("diff", "base", "t", "--what_if=mm=2", "--fail_over=5", status=3)

    def test_what_is_about_whole_steps_refuses_a_range(self):
        self.write("t", Job().run(two_limits).trace())
        for args in ["diff", "t", "--fail_over=5"], ["steps"], ["advise"], ["info"]:
            said = self.refused(*args, "t", "--time_range=0ms..2ms", status=2)
            self.assertIn("no time_range", said)

    def test_it_says_that_ranks_are_replayed_alone(self):
        RankedJob(world=2, slow=1).write(self)
        self.assertIn("replayed alone", self.opscope("op", "job", "--what_if=gemm=0.5").stderr)

    def test_a_prediction_opens_on_what_was_saved_not_on_what_grew(self):
        self.assertRegex(self.screen(["t", "--what_if=mm=0.1"], "4i"), r"Details ─+.*\n +mm\b")

    def test_w_asks_for_the_factor(self):
        asked, predicted, ended = self.screens(["t"], "4w", r"0.5\r", r"w\r")
        self.assertIn("Multiply its time by", asked)
        self.assertIn("prediction for mm=0.5", predicted)
        self.assertRegex(predicted, r"recorded +predicted")
        self.assertNotIn("predicted", ended)

    def test_the_timeline_shows_the_path_and_steps_along_it(self):
        self.write("t", Job().run(two_limits, steps=3).trace())
        self.assertRegex(self.screen(["t"], "6"), "held up by +┄.*━ gpu:0 ━")
        captions = [s.splitlines()[-3] for s in self.screens(["t"], "6" + "(" * 9, *")" * 9)]
        kernels = [line for line in dict.fromkeys(captions) if "mm_kernel" in line]
        self.assertEqual(len(kernels), 3, captions)
        self.assertEqual(len([line for line in set(captions) if "load" in line]), 1)


if __name__ == "__main__":
    harness.main()
