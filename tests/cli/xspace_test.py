"""XSpace, on the wire and as JSON."""

import gzip

import harness
from fixtures import recordings
from fixtures.wire import field
from fixtures.xspace import event, host, instruction, plane, program

TENSORFLOW = [
    event("train", 0, 100, step_num=7),
    event("my range", 5, 60),
    event("net/mm:MatMul", 10, 30, "MatMul", shape="(float[4,8];float[8,2])"),
    event("cuLaunchKernel", 20, 4, correlation_id=1),
    event("MemoryAllocation", 25, 0, requested_bytes=64, allocator_name="GPU_0_bfc"),
    event("wait", 30, 5),
    event("EagerExecute", 70, 6, eager_op="Relu", is_func=0),
    event("EagerExecute", 80, 5, eager_op="__inference_f", is_func=1),
    event("Iterator::Root::Prefetch", 90, 3),
]


def gpu(*events, more=()):
    return plane("/device:GPU:0", [("Stream #1(Compute)", events), *more])


class Host(recordings.Case):
    def test_only_ops_count(self):
        content = host(TENSORFLOW)
        self.assertEqual(
            self.figures("op", content), {"MatMul": 30, "Relu": 6, "Iterator::Prefetch": 3}
        )
        self.assertEqual(
            self.figures("scope", content), {"net/mm": 30, "Relu": 6, "Iterator/Root/Prefetch": 3}
        )
        self.assertEqual(self.figures("op", content, "bytes"), {"MatMul": 64})
        self.assertEqual(self.steps(content), {7: 100})
        self.assertEqual([self.info(content)[key] for key in ("format", "events")], ["xspace", 9])

    def test_stacks_and_lines_from_opscope_run(self):
        events = [event("$a.py:9 main", 0, 100), event("call/net/mm:MatMul", 10, 30)]
        stacks = {"net/mm": "$a.py:9 main\n$a.py:2 net\n$(gradients)", "mm": "$b.py:1 f"}
        content = host(events) + plane("/opscope:stacks", [], stacks)
        self.assertEqual(self.figures("code", content), {"a.py:9:main": 70, "(gradients)": 30})

    def test_host_spans_count_nothing_twice(self):
        figures = self.figures("scope", host(TENSORFLOW), "micros", "--host_spans=true")
        self.assertEqual(figures["my range"], 30)
        self.assertEqual(sum(figures.values()), 60 + 6 + 5 + 3)

    def test_spans_are_the_ops_of_a_file_with_none(self):
        content = host([event("outer", 0, 10), event("inner", 1, 4)])
        self.assertEqual(self.figures("scope", content), {"outer": 6, "outer/inner": 4})

    def test_python_frames(self):
        content = host(
            [event("$train.py:3 fit", 0, 50), event("a:Add", 5, 9), event("b:Mul", 60, 4)]
        )
        self.assertEqual(self.figures("code", content), {"train.py:3:fit": 50, "(no stack)": 4})

    def test_programs_give_scope_code_and_graph(self):
        frames = [
            ("/src/train.py", "main", 4, 0),
            ("/src/net.py", "layer", 9, 1),
            ("loop.py", "f", 1, 3),
        ]
        instructions = [
            instruction("x", 1),
            instruction("dot.1", 2, [1], "jit(f/g)/net/dot;other", 2),
        ]
        instructions += [instruction("fusion.2.1", 3, [2, 1], "bare", 3)]
        programs = {
            "jit_f(5)": program(instructions, frames),
            "jit_f(6)": program([instruction("dot.1", 1)]),
        }
        runs = [
            event(name, start, length, hlo_op=name, hlo_module="jit_f", program_id=5)
            for name, start, length in (("dot.1", 0, 8), ("fusion.2.1", 10, 3))
        ]
        content = host(runs) + plane("/host:metadata", [], programs=programs)
        self.assertEqual(self.figures("op", content), {"dot": 8, "fusion": 3})
        self.assertEqual(self.figures("scope", content), {"jit(f/g)/net/dot": 8, "jit_f/fusion": 3})
        self.assertEqual(
            self.figures("code", content, "total_micros"),
            {"train.py:4:main": 8, "net.py:9:layer": 8, "loop.py:1:f": 3},
        )
        self.assertEqual(
            self.figures("graph", content, "total_micros"),
            {"jit_f(5)/fusion.2.1": 11, "jit_f(5)/dot.1": 8},
        )
        self.assertIn("jit_f(5)/x", self.rows("graph", "recording"))


class Devices(recordings.Case):
    def test_kernels_go_to_their_op_in_the_step_of_their_launch(self):
        levels = {"level 1": "net/add:Add", "level 0": "f:Call", "level 2": "no op"}
        kernels = [event("gemm", 150, 40, correlation_id=1, tf_op="net/mm:MatMul")]
        kernels += [event("add", 50, 7, **levels), event("MemcpyH2D", 60, 2)]
        repeated = [("TensorFlow Ops", [event("net/mm:MatMul", 150, 40)])]
        content = gpu(*kernels, more=repeated) + host(TENSORFLOW)
        self.assertEqual(
            self.figures("scope", content, "accelerator_micros"),
            {"net/mm": 40, "net/add": 7, "(device)/MemcpyH2D": 2},
        )
        row = self.rows("op", "recording", "--step=7", "--select=micros,run_count")["MatMul"]
        self.assertEqual((row["micros"], row["run_count"]), (70, 1))

    def test_a_host_that_only_launches_is_no_device(self):
        content = host([event("launch", 0, 3, correlation_id=1)]) + gpu(
            event("k", 5, 9, correlation_id=1)
        )
        self.assertEqual(self.busy(content), {"gpu:0": 9})

    def test_groups_decide_steps(self):
        steps = [("Steps", [event("train 4", 0, 10, group_id=0)])]
        content = gpu(event("in", 50, 2, group_id=0), event("out", 1, 3), more=steps)
        rows = self.rows("op", self.write("g.pb", content), "--step=4")
        self.assertEqual(set(rows), {harness.ROOT, "in"})

    def test_tpu(self):
        where = {"source": "a/net.py:12", "source_stack": "a/net.py:12:1\ntrain.py:40:2\n"}
        ops = [
            event(
                "%while.1 = f32[] while(f32[] %x), body=%b",
                10,
                80,
                "while.1",
                tf_op="jit(f)/while:",
            )
        ]
        ops += [
            event(
                "%fusion.2 = f32[] fusion(f32[] %p, f32[] %q)",
                20,
                30,
                "fusion.2",
                flops=10**7,
                **where,
            )
        ]
        lines = [
            ("XLA Modules", [event("jit_f(3)", 5, 90)]),
            ("XLA Ops", ops),
            ("Steps", [event("2", 0, 99)]),
        ]
        content = plane("/device:TPU:1", lines, {"peak_teraflops_per_second": 1.0})
        self.assertEqual(self.figures("scope", content), {"jit(f)/while": 50, "jit_f/fusion": 30})
        self.assertEqual(
            self.figures("op", content, "total_float_ops"), {"while": 10**7, "fusion": 10**7}
        )
        self.assertEqual(self.figures("code", content), {"(no stack)": 50, "net.py:12": 30})
        self.assertEqual(
            set(self.rows("graph", "recording")) - {harness.ROOT},
            {f"jit_f(3)/{name}" for name in ("while.1", "x", "fusion.2", "p", "q")},
        )
        self.assertEqual((self.steps(content), self.busy(content)), ({2: 99}, {"tpu:1": 80}))


class Memory(recordings.Case):
    def test_a_tpu_allocation_on_a_host_thread_is_the_tpus(self):
        def change(name, start, level, **stats):
            return event(name, start, 0, index_on_host=1, bytes_allocated=level, **stats)

        events = [
            change("MemoryAllocation", 1, 3000, requested_bytes=3000),
            change("MemoryDeallocation", 2, 0),
            change("MemoryAllocation", 3, 2000, requested_bytes=2000),
        ]
        ops = plane("/device:TPU:1", [("XLA Ops", [event("%a = f32[] add()", 0, 9, "a")])])
        self.write("t.pb", host(events) + ops)
        self.assertIn("Memory on tpu:1 peaks at 3.00 kB", self.opscope("advise", "t.pb").stdout)

    def test_a_deallocation_lowers_the_level(self):
        changes = ("MemoryAllocation", 3000), ("MemoryDeallocation", 3000), ("MemoryAllocation", 20)
        events = [
            event(name, 1 + i, 0, requested_bytes=size, allocator_name="cpu")
            for i, (name, size) in enumerate(changes)
        ]
        self.write("t.pb", host([event("a:Add", 0, 9), *events]))
        self.assertIn("peaks at 3.00 kB", self.opscope("advise", "t.pb").stdout)


class Forms(recordings.Case):
    def test_json_and_gzip_agree_with_the_wire(self):
        events = [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/host:CPU"}}, {}]
        for name, display, start, length, stats in TENSORFLOW:
            args = {key: str(value) for key, value in stats.items()} | (
                {"long_name": name} if display else {}
            )
            events += [
                {
                    "ph": "X",
                    "pid": 1,
                    "tid": 1,
                    "name": display or name,
                    "ts": start,
                    "dur": length,
                    "args": args,
                }
            ]
        self.assertEqual(self.info(events)["format"], "xspace_json")
        for form in events, gzip.compress(host(TENSORFLOW)):
            for column in "micros", "bytes":
                self.assertEqual(
                    self.figures("scope", form, column),
                    self.figures("scope", host(TENSORFLOW), column),
                )

    def test_a_file_large_enough_for_two_threads(self):
        numbers = range(15000)
        ops = [event(f"n{i % 50}:Mul", 9 * i, 3, group_id=i % 2) for i in numbers]
        calls = [event("launch", 9 * i, 1, correlation_id=i) for i in numbers]
        stats = [{"correlation_id": i, "tf_op": f"n{i % 50}:Mul", "group_id": 1} for i in numbers]
        content = host(ops, calls) + gpu(*(event("k", 9 * i, 5, **stats[i]) for i in numbers))
        self.assertGreater(len(content), 1 << 20)
        for form in content, gzip.compress(content):
            self.assertEqual(self.figures("scope", form), {f"n{i}": 2400 for i in range(50)})

    def test_hosts_are_ranks(self):
        names = [self.write(name, host(TENSORFLOW) + field(4, name)) for name in ("a", "b")]
        self.assertEqual(
            [d["name"] for d in self.json("info", *names)["devices"]], ["a/cpu", "b/cpu"]
        )

    def test_a_cut_file_keeps_its_whole_planes(self):
        first, second = host([event("a:Add", 0, 9)]), gpu(event("k", 0, 5))
        for size in range(1, len(second), 5):
            self.assertEqual(self.figures("op", first + second[:size]), {"Add": 9})
        self.assertIn("cut short", self.warnings(first + second[:-1]))
        self.assertIn("cut short", self.refusal(first[:-1]))

    def test_a_damaged_plane_costs_only_itself(self):
        content = host([event("a:Add", 0, 9)]) + field(1, b"\xff" * 20) + gpu(event("k", 0, 5))
        self.assertEqual(self.figures("op", content), {"Add": 9, "k": 5})
        self.assertIn("damaged", self.warnings(content))

    def test_a_stray_time_does_not_stretch_the_span(self):
        content = host([event("s:Add", 9e12, 1), event("a:Add", 0, 9), event("b:Add", 10, 9)])
        self.assertEqual(self.steps(content), {0: 19})


if __name__ == "__main__":
    harness.main()
