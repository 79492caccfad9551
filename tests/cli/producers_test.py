"""Other devices and runtimes, links that mislead, and events that are lost or unusual."""

import json
import random

import harness
from fixtures import kineto as k, producers, recordings, xspace as x
from fixtures.producers import flow, span

DEVICE = "accelerator_micros"


def shuffled(events):
    return random.Random(3).sample(events, len(events))


class Devices(recordings.Case):
    def test_any_runtime_and_driver(self):
        for call, work in (
            ("xpu_runtime", "kernel"),
            ("privateuse1_driver", "kernel"),
            ("MTIA_Runtime", "mtia_ccp_events"),
        ):
            events = [k.op("mm", 0, 9), dict(k.call(5, 1, 2, "enqueue"), cat=call)]
            events += [k.kernel("k", 5, 5, 20, device=3, category=work)]
            self.assertEqual(self.figures("op", k.trace(events), DEVICE), {"mm": 20})
            self.assertEqual(self.busy(k.trace(events)), {"cpu": 9, "gpu:3": 20})

    def test_ascends_tasks_follow_their_flows_and_count_once(self):
        for events in producers.ascend(), shuffled(producers.ascend()):
            wanted = {"aten::matmul": 70, "aten::add": 5, "Task": 3}
            self.assertEqual(self.figures("op", events, DEVICE), wanted)
            self.assertEqual(self.figures("scope", events, DEVICE)["aten::linear/aten::matmul"], 70)
            self.assertEqual(self.busy(events), {"cpu": 30, "gpu:0": 78})

    def test_onnx_runtime_goes_by_op_type_and_run(self):
        events = shuffled(producers.onnx())
        self.assertEqual(self.info(events)["format"], "onnxruntime")
        self.assertEqual(self.steps(events), {0: 100, 1: 100})
        rows = self.table("op", "recording", "--select=micros,run_count")[1:]
        self.assertEqual(
            {row["name"]: (row["micros"], row["run_count"]) for row in rows},
            {"model_run": (70, 1), "MatMul": (20, 2), "Relu": (10, 1)},
        )
        self.assertEqual(self.figures("scope", events)["b/mm"], 20)

    def test_onnx_runtimes_kernels_are_their_op_types(self):
        for more, scope in ({}, "MatMul"), ({"parent_name": "/a/mm_kernel_time"}, "a/mm"):
            events = producers.onnx(more)
            self.assertEqual(self.figures("op", events, DEVICE), {"MatMul": 100})
            self.assertEqual(self.figures("op", events, "run_count")["MatMul"], 4)
            self.assertEqual(self.figures("scope", events, DEVICE), {scope: 100})

    def test_a_command_buffers_kernels_go_by_their_own_names(self):
        kernels = [
            x.event(name, 20 * i, 2**i, hlo_op=op, hlo_module="f", program_id=1)
            for i, (name, op) in enumerate(
                [
                    ("loop_fusion_2", "command_buffer"),
                    ("gemm_kernel", "command_buffer.3"),
                    ("gemm_kernel", "command_buffer_12"),
                    ("gemm_kernel", "custom-call.1"),
                ]
            )
        ]
        program = x.program([x.instruction("loop_fusion.2", 1, op_name="jit(f)/act/tanh")])
        content = x.plane("/device:GPU:0", [("Stream #1", kernels)])
        content += x.plane("/host:metadata", [], programs={"f(1)": program})
        wanted = {"loop_fusion": 1, "gemm_kernel": 6, "custom-call": 8}
        self.assertEqual(self.figures("op", content), wanted)
        self.assertEqual(self.figures("scope", content)["jit(f)/act/tanh"], 1)

    def test_sparse_cores_count_one_line_each(self):
        content = x.plane("/device:TPU:0", [("XLA Ops", [x.event("%dot.1 = f32[] dot()", 0, 9)])])
        for core in range(2):
            lines = ["Sparse Core Ops", "Sparse Core Modules", "Steps", "TEC 0"]
            lookup = [x.event("lookup.1", 1, 20 + core)]
            content += x.plane(f"/device:TPU:0 SparseCore {core}", [(n, lookup) for n in lines])
        self.assertEqual(self.figures("op", content, DEVICE), {"dot": 9, "lookup": 41})
        self.assertEqual(self.steps(content), {0: 22})


class Links(recordings.Case):
    def test_a_correlation_of_0_is_unknown(self):
        events = [k.step(1, 0, 100), k.op("mm", 1, 9), k.call(5, 2, 2), k.call(0, 5, 2)]
        events += [k.kernel("k", 5, 10, 20), k.kernel("nccl", 0, 30, 40)]
        rows = self.rows("op", self.write("t.json", k.trace(events)), "--step=1")
        self.assertEqual([rows[name][DEVICE] for name in ("mm", "nccl")], [20, 40])

    def test_a_call_belongs_to_the_op_that_holds_its_start(self):
        for start in 15, 10:
            events = [k.annotation("block", 0, 50), k.op("mm", 10, 10), k.op("next", 20, 5)]
            events += [k.call(1, start, 20.25 - start), k.kernel("k", 1, 30, 7)]
            self.assertEqual(self.figures("op", k.trace(events), DEVICE), {"mm": 7})
            scopes = self.figures("scope", k.trace(events), "cpu_micros")
            self.assertEqual((scopes["block"], scopes["block/next"]), (35, 5))

    def test_calls_that_cross_stay_siblings(self):
        events = [k.op("mm", 0, 50), k.call(1, 5, 10, "first"), k.call(2, 14, 10, "second")]
        wanted = {"mm": 30, "mm/first": 10, "mm/second": 10}
        self.assertEqual(self.figures("scope", k.trace(events)), wanted)

    def test_flows_tell_which_threads_sequence_number_is_meant(self):
        events = []
        for tid, own_number in (11, 7), (12, 2), (13, 5):
            events += [k.annotation(f"tower{tid}", tid, 100, tid)]
            for sequence in range(2):
                forward = k.op("mm", 20 + 30 * sequence + tid, 5, k.sequence(sequence), tid)
                args = {"Sequence number": sequence, "Fwd thread id": own_number}
                start = 100 * tid + 50 * sequence
                node = k.op("MmBackward0", start + 1, tid, args, tid=2)
                events += [forward, k.op("evaluate", start, tid + 2, args, tid=2), node]
                events += flow("fwdbwd", "fwdbwd", tid, forward, node) if sequence else []
        totals = self.figures("scope", k.trace(shuffled(events)), "total_micros")
        self.assertEqual([totals[f"(gradients)/tower{tid}"] for tid in (11, 12, 13)], [26, 28, 30])

    def test_a_frame_ends_no_later_than_its_caller(self):
        def frame(name, start, end, number, caller, tid=1):
            ids = {"Python id": number, "Python parent id": caller}
            return dict(k.frame(name, start, end - start, tid), args=ids)

        for delay in 0, 5:
            events = [frame("main", 0, 300, 1, None), frame("worker", 15, 200, 20, 2, tid=2)]
            for n, t in enumerate((10, 110)):
                number = 2 + 3 * n
                events += [frame("forward", t, t + 50, number, 1)]
                events += [frame("missed", t + delay, 300, number + 1, number)]
                events += [frame("missed too", t + 10, 300, number + 2, number + 1)]
            totals = self.figures("code", k.trace(shuffled(events)), "total_micros")
            wanted = {"main": 300, "forward": 100, "missed": 100 - 2 * delay, "missed too": 80}
            self.assertEqual(totals, {**wanted, "worker": 185})


class Losses(recordings.Case):
    def launches(self, lost, *more):
        events = [k.op("mm", 0, 1000), *more]
        for n in range(1, 41):
            events += [k.call(n, 10 * n, 5)] + [k.kernel("k", n, 10 * n + 5, 4)] * (n not in lost)
        return self.warnings(k.trace(events))

    def test_launches_with_no_kernel(self):
        for lost in range(1, 9), range(33, 41):
            self.assertIn("kernels are missing for 8 of 40 launches", self.launches(lost))
        self.assertIn("40 of 40", self.launches(range(41)))
        self.assertNotIn("missing", self.launches(range(38, 41)))

    def test_launches_that_rightly_have_none(self):
        begin, end = (f"cudaStream{edge}Capture" for edge in ("Begin", "End"))
        capture = k.call(90, 1, 1, begin), k.call(91, 107, 1, end)
        unknown = [k.kernel("nccl", 0, 500 + n, 1) for n in range(10)]
        for more in capture, unknown:
            self.assertNotIn("missing", self.launches(range(1, 11), *more))
        drivers = [k.call(100 + n, 10 * n + 1, 2, "cuLaunchKernel") for n in range(1, 41)]
        self.assertNotIn("missing", self.launches((), *drivers))

    def test_a_tpu_that_dropped_events(self):
        ops = ("XLA Ops", [x.event("%a = f32[] add()", 0, 9)])
        note = ("XLA TraceMe", [x.event("Trace Buffers Dropped", 9, 50)])
        for lines, count, warns in ([ops], 3, True), ([ops, note], 0, True), ([ops], 0, False):
            said = self.warnings(x.plane("/device:TPU:0", lines, {"dropped_traces": count}))
            self.assertEqual("dropped events" in said, warns)


class Spans(recordings.Case):
    def test_json_lines(self):
        wanted = self.figures("scope", k.trace(k.training()))
        for ending in "\n", "\r\n", ",\n":
            text = "".join(json.dumps(e, sort_keys=True) + ending for e in k.training())
            self.assertEqual(self.figures("scope", text), wanted)
            self.assertNotIn("warning", self.warnings(text))
        self.assertIn("cut short", self.warnings(text[:-20]))

    def test_asynchronous_spans_overlap_and_keep_their_length(self):
        events = [span("b", "get", 0), span("b", "get", 10, "0x2"), span("b", "put", 12)]
        events += [span("e", "put", 15), span("e", "get", 30, "0x2", tid=5), span("e", "get", 100)]
        events += [span("b", "get", 200), span("e", "get", 201), span("B", "main", 0)]
        events += [span("E", "main", 300)]
        events = shuffled(events)
        self.assertEqual(self.figures("scope", events), {"get": 121, "put": 3, "main": 300})
        self.assertEqual(self.figures("op", events, "run_count")["get"], 3)

    def test_a_known_profilers_asynchronous_spans_do_not_count(self):
        events = [k.op("mm", 0, 9), span("b", "get", k.EPOCH), span("e", "get", k.EPOCH + 5)]
        self.assertEqual(self.figures("op", k.trace(events)), {"mm": 9})

    def test_unfinished_spans_last_until_the_latest_end(self):
        events = [span("B", "step", 10), span("B", "done", 11), span("E", "done", 15)]
        events += [span("B", "hung", 20), dict(span("X", "beat", 90, tid=2), dur=10)]
        for content in events, json.dumps(events)[:-1]:
            totals = self.figures("op", content, "total_micros")
            self.assertEqual(totals, {"step": 90, "done": 4, "hung": 80, "beat": 10})
            self.assertRegex(self.warnings(content), "unfinished spans.*: 2\n")


if __name__ == "__main__":
    harness.main()
