"""The rules of PyTorch's traces, of TensorFlow 1's timelines and of other Chrome traces."""

import random

import harness
from fixtures import recordings
from fixtures.kineto import annotation, call, event, frame, kernel, op, sequence, step, trace
from fixtures.kineto import memory, training


class Kineto(recordings.Case):
    def test_info(self):
        info = self.info(trace(training()))
        self.assertEqual((info["format"], info["events"]), ("kineto", 20))
        self.assertEqual(self.steps(trace(training())), {1: 100, 2: 100})
        self.assertEqual(self.busy(trace(training())), {"cpu": 100, "gpu:0": 120})

    def test_own_time_counts_once_and_kernels_go_to_their_op(self):
        content = trace(training(1))
        self.assertEqual(
            self.figures("op", content, "cpu_micros"),
            {
                "ProfilerStep*": 70,
                "aten::linear": 10,
                "aten::addmm": 16,
                "cudaLaunchKernel": 9,
                "AddmmBackward0": 15,
            },
        )
        self.assertEqual(
            self.figures("op", content, "accelerator_micros"),
            {"aten::addmm": 25, "AddmmBackward0": 35},
        )

    def test_backward_ops_are_found_under_their_layer_and_line(self):
        content = trace(training(1))
        scope = self.figures("scope", content)
        self.assertEqual(scope["Linear_0"], 10)
        self.assertEqual(scope["ProfilerStep*"], 60)
        self.assertEqual(scope["Linear_0/aten::linear/aten::addmm"], 41)
        self.assertEqual(scope["(gradients)/Linear_0/AddmmBackward0"], 50)
        self.assertEqual(
            self.figures("code", content),
            {"train.py:10:fit": 10, "nn.Module: Linear_0": 65, "(gradients)": 55, "(no stack)": 70},
        )

    def test_the_last_forward_op_of_a_number_made_the_gradient(self):
        events = [annotation("a", 0, 10), op("x", 1, 2, sequence(4)), annotation("b", 10, 10)]
        events += [op("y", 11, 2, sequence(4)), op("back", 30, 6, sequence(4, True), tid=2)]
        self.assertEqual(self.figures("scope", trace(events))["(gradients)/b/back"], 6)

    def test_a_kernel_is_in_the_step_of_its_launch(self):
        name = self.write("t.json", trace(training()))
        for number in 1, 2:
            self.assertEqual(
                self.rows("op", name, f"--step={number}")["AddmmBackward0"]["accelerator_micros"],
                35,
            )

    def test_kernels_of_no_op_are_rows(self):
        events = [step(1, 0, 100), annotation("replay", 5, 20), call(5, 6, 2, "cudaGraphLaunch")]
        events += [kernel("relu", 5, 30, 4), kernel("relu", 5, 35, 3), kernel("lost", 9, 50, 8)]
        events += [kernel("earlier", 2, 1, 6)]
        self.assertEqual(
            self.figures("scope", trace(events), "accelerator_micros"),
            {"replay/relu": 7, "lost": 8, "earlier": 6},
        )
        self.assertNotIn("earlier", self.rows("op", "recording", "--step=1"))

    def test_overlays_on_the_gpu_are_not_counted(self):
        events = [op("mm", 0, 9), call(1, 1, 2), kernel("k", 1, 5, 20)]
        events += [
            kernel("note", 0, 5, 30, category=c) for c in ("gpu_user_annotation", "cuda_sync")
        ]
        self.assertEqual(self.figures("op", trace(events), "accelerator_micros"), {"mm": 20})

    def test_devices_that_share_a_thread_id_stay_apart(self):
        events = [op("mm", 0, 9), dict(kernel("a", 1, 0, 20), pid=9, tid=1)]
        events += [dict(kernel("b", 2, 0, 30, device=1), pid=9, tid=1)]
        self.assertEqual(self.busy(trace(events)), {"cpu": 9, "gpu:0": 20, "gpu:1": 30})

    def test_an_only_child_of_the_same_name_is_the_same_call(self):
        events = [op("sum", 0, 10), op("sum", 1, 8), op("fill", 2, 3)]
        events += [op("cat", 20, 10), op("cat", 21, 3), op("fill", 25, 1)]
        self.assertEqual(
            self.figures("op", trace(events), "run_count"), {"sum": 1, "cat": 2, "fill": 2}
        )

    def test_spans_that_cross_are_siblings(self):
        events = [op("left", 0, 10), op("right", 5, 10)]
        self.assertEqual(self.figures("scope", trace(events)), {"left": 10, "right": 10})

    def test_memory(self):
        content = trace(training())
        self.assertEqual(self.figures("op", content, "bytes"), {"aten::addmm": 256})
        self.assertEqual(
            self.figures("op", content, "residual_bytes"),
            {"aten::addmm": 256, "AddmmBackward0": -256},
        )

    def test_flops_follow_from_shapes(self):
        settings = ["", "", "", "[2, 2]", "[1]", "[1, 1]", "1"]
        shapes = {
            "aten::conv2d": [[2, 3, 9, 7], [4, 3, 3, 3]],
            "aten::bmm": [[2, 3, 4], [2, 4, 5]],
            "aten::addmm": [[8], [4, 16], [16, 8]],
            "aten::mul": [[6, 7], []],
            "aten::mm": [],
        }
        events = [
            op(name, 10 * i, 5, {"Input Dims": dims, "Concrete Inputs": settings})
            for i, (name, dims) in enumerate(shapes.items())
        ]
        self.assertEqual(
            self.figures("op", trace(events), "float_ops"),
            {
                "aten::conv2d": 2 * 2 * 5 * 4 * 108,
                "aten::bmm": 240,
                "aten::addmm": 1024,
                "aten::mul": 42,
            },
        )

    def test_the_schema_of_2021(self):
        stack = {"Call stack": "lib/net.py(7): forward;train.py(3): <module>"}
        events = [event("Operator", "outer", 0, 10, stack), event("Operator", "inner", 1, 4)]
        events += [
            event("Runtime", "launch", 2, 1, {"correlation": 1}),
            kernel("k", 1, 5, 7, category="Kernel"),
        ]
        self.assertEqual(self.figures("code", events), {"net.py:7:forward": 17})

    def test_addresses_do_not_split_a_function(self):
        events = [
            frame(f"<built-in method add of Tensor object at 0x{i}f>", i * 9, 5) for i in (1, 2)
        ]
        self.assertEqual(
            self.figures("code", trace(events), "run_count"),
            {"<built-in method add of Tensor object>": 2},
        )

    def test_the_latest_marker_holds_an_event(self):
        events = [
            step(1, 0, 100),
            step(2, 20, 10),
            op("in", 22, 1),
            op("after", 40, 2),
            op("out", 100, 3),
        ]
        name = self.write("t.json", trace(events))
        self.assertEqual(set(self.rows("op", name, "--step=2")) & {"in", "after", "out"}, {"in"})
        self.assertEqual(set(self.rows("op", name, "--step=1")) & {"in", "after", "out"}, {"after"})

    def test_ranks_add_up(self):
        names = [self.write(f"{rank}.json", trace(training(), rank)) for rank in (3, 5)]
        self.assertEqual(self.rows("op", *names)["aten::addmm"]["micros"], 82)
        self.assertEqual(self.rows("op", *names, "--rank=5")["aten::addmm"]["micros"], 41)

    def test_the_order_of_events_changes_nothing(self):
        def outputs(events):
            name = self.write("t.json", trace(events))
            select = "--select=micros,run_count,bytes,float_ops"
            return [self.table(view, name, select) for view in ("op", "scope", "code")] + [
                self.json("info", name)
            ]

        events = training(5)
        wanted = outputs(events)
        for seed in range(5):
            random.Random(seed).shuffle(events)
            self.assertEqual(outputs(events), wanted)

    def test_deep_nesting(self):
        depth = 20000
        events = [op(f"op{i % 2}", i, 2 * (depth - i)) for i in range(depth)]
        self.assertEqual(self.figures("op", trace(events)), {"op0": depth, "op1": depth})

    def test_a_step_lasts_as_long_as_its_slowest_rank(self):
        for rank, length in enumerate((50, 90, 70)):
            self.write(f"job/{rank}.json", trace([step(1, 0, length), op("mm", 0, 9)], rank))
        (only,) = self.json("info", "job")["steps"]
        self.assertEqual((only["step"], only["micros"], only["critical_micros"]), (1, 90, 70))

    def test_steps_that_ran_out_of_order_keep_their_events_and_memory(self):
        events = [step(8, 0, 50), op("early", 1, 9), memory(2, 700), memory(3, -700)]
        events += [step(3, 50, 50), op("late", 51, 9), memory(52, 200)]
        name = self.write("t.json", trace(events))
        timeline = self.opscope("op", name, "--step=3", "--output=timeline").stdout
        self.assertEqual(['"early"' in timeline, '"late"' in timeline], [False, True])
        self.assertIn("peaks at 200 B", self.opscope("advise", name, "--step=3").stdout)

    def test_a_calls_correlation_may_come_with_its_end(self):
        begin, end = dict(call(4, 1, 0), ph="B", args={}), dict(call(4, 3, 0), ph="E")
        events = [op("mm", 0, 9), begin, end, kernel("k", 4, 5, 20)]
        self.assertEqual(self.figures("op", trace(events), "accelerator_micros"), {"mm": 20})

    def test_dilation_shrinks_a_convolutions_output(self):
        settings = ["", "", "", "[1, 1]", "[0, 0]", "[3, 2]", "1"]
        args = {"Input Dims": [[1, 1, 9, 9], [1, 1, 3, 3]], "Concrete Inputs": settings}
        flops = self.figures("op", trace([op("aten::conv2d", 0, 5, args)]), "float_ops")
        self.assertEqual(flops, {"aten::conv2d": 2 * 3 * 5 * 9})


class OtherTraces(recordings.Case):
    def test_beginnings_and_ends(self):
        def edge(phase, time, **more):
            return {"ph": phase, "ts": time, "pid": 1, "tid": "1", **more}

        events = [edge("E", 9, tid=1), edge("B", 0, name="outer"), edge("B", 2, name="aten::mul")]
        events += [
            edge("E", 5, args={"Input Dims": [[3]]}),
            edge("E", 20),
        ]
        self.assertEqual(self.figures("scope", events), {"outer": 6, "outer/aten::mul": 3})
        self.assertEqual(self.figures("op", events, "float_ops"), {"aten::mul": 3})
        self.assertEqual([self.info(events)[key] for key in ("format", "events")], ["chrome", 2])

    def test_a_timeline_of_tensorflow_1(self):
        def run(pid, name, kind, length, **inputs):
            return event("Op", kind, 0, length, {"name": name, "op": kind, **inputs}, pid=pid)

        processes = ["/job:a/gpu:0 Compute", "/gpu:0/stream:all Compute", "/gpu:0/stream:7 Compute"]
        events = [
            {"ph": "M", "name": "process_name", "pid": i, "args": {"name": p}}
            for i, p in enumerate(processes)
        ]
        events += [
            run(0, "net/mm", "MatMul", 5, input0="x:1", input1="^y"),
            run(0, "x", "Const", 1),
        ]
        events += [run(pid, "net/mm", "unknown", 40) for pid in (1, 2)]
        snapshot = {"snapshot": {"tensor_description": "a {\n requested_bytes: 64\n}"}}
        events += [{"ph": "O", "name": name, "args": snapshot} for name in ("net/mm", "net/mm:1")]
        self.assertEqual(self.info(events)["format"], "tf_timeline")
        self.assertEqual(self.figures("op", events), {"MatMul": 45, "Const": 1})
        self.assertEqual(self.figures("graph", events, "total_micros"), {"net/mm": 46, "x": 1})
        self.assertEqual(self.figures("scope", events, "bytes"), {"net/mm": 128})


if __name__ == "__main__":
    harness.main()
