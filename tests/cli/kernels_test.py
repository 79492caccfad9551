"""Kernels, their work, and how near that comes to the devices' peaks."""

import json

from driver import ENTER, ScreenCase
from fixtures import xspace
from fixtures.kineto import annotation, call, event, kernel, op, step, trace
from fixtures.wire import field
from harness import ROOT, main

BF16, HALF = "c10::BFloat16", "c10::Half"
H100 = {"id": 0, "name": "NVIDIA H100 80GB HBM3", "numSms": 132}
GEMM = "void cutlass::Kernel2<cutlass_80_gemm_bf16>(cutlass_80_gemm_bf16::Params)"
RELU = (
    "void at::native::vectorized_elementwise_kernel<4, "
    "at::native::(anonymous namespace)::relu_kernel(at::TensorIterator&)::{lambda(float)#1}>(int)"
)


def shapes(dims, kind=BF16, settings=None):
    """An op's arguments. `settings` maps slots to concrete inputs."""
    types = kind if isinstance(kind, list) else [kind if d else "" for d in dims]
    args = {"Input Dims": dims, "Input type": types}
    if settings:
        args["Concrete Inputs"] = [str(settings.get(i, "")) for i in range(max(settings) + 1)]
    return args


def recording(events, *devices, rank=None):
    return {"deviceProperties": list(devices or [H100]), **trace(events, rank)}


def layer(size=1000, gemm=GEMM, kind=BF16, device=0):
    """A step of 100 us. 2 GFLOP and 6 MB take 40 us after a memset of 10, and 4 MB take 20 us."""
    return [
        step(1, 0, 100),
        op("aten::mm", 0, 9, shapes([[size, size], [size, size]], kind)),
        call(1, 1, 1, "cudaMemsetAsync"),
        call(2, 3, 1),
        op("aten::relu", 10, 9, shapes([[size, size]], kind)),
        call(3, 11, 1),
        kernel("Memset (Device)", 1, 5, 10, device, "gpu_memset"),
        kernel(gemm, 2, 15, 40, device),
        kernel(RELU, 3, 55, 20, device),
    ]


class Kernels(ScreenCase):
    def grouped(self, content, by, *args):
        rows = self.rows("op", self.write("t.json", content), f"--group_by={by}", *args)
        return {name: row for name, row in rows.items() if name != ROOT}

    def work(self, *events):
        self.write("t.json", trace(list(events)))
        root = self.rows("op", "t.json", "--select=float_ops,accessed_bytes")[ROOT]
        return root["total_float_ops"], root["total_accessed_bytes"]


class Names(Kernels):
    def test_short_names_and_categories(self):
        cases = [
            ("Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)", "copy"),
            ("(anonymous namespace)::Col2ImKernel.kd", "Col2ImKernel", "convolution"),
            ("void mine::scan<int>(int*) [clone .kd]", "scan", "reduction"),
            ("_ZN4mine11rmsnorm_rowIfEEvPf", "rmsnorm_row", "normalization"),
            ("_ZN2ck6kentryILi64ENS_7FmhaFwdIfEEEEv", "FmhaFwd", "attention"),
            ("_Z999short", "_Z999short", "other"),
            ("std::enable_if<(1)>(0), void>::type a::gemv::kernel<int>(int)", "gemv::kernel", None),
            ("void ck::kentry<8, ck::Outer<int>>(int)", "Outer", "other"),
            ("void c::device_kernel<f::enable_sm90<f::AttnBwd<1> > >(P)", "AttnBwd", "attention"),
            (GEMM, "cutlass_80_gemm_bf16", "matmul"),
            (RELU, "vectorized_elementwise_kernel<relu_kernel>", "elementwise"),
            (
                "void at::native::reduce_kernel<1, at::native::ReduceOp<"
                "at::native::MaxOps<int>>>()",
                "reduce_kernel<MaxOps>",
                "reduction",
            ),
            ("Cijk_Alik_Bljk_HHS_MT32x16x8_MI16x16_SN", "Cijk_Alik_Bljk_HHS_MT32x16x8", "matmul"),
            ("ncclDevKernel_AllGather(int)", "ncclDevKernel_AllGather", "collective"),
            ("triton_poi_fused_addmm_gemm_1", "triton_poi_fused_addmm_gemm_1", "elementwise"),
            ("triton_red_fused_softmax_2", "triton_red_fused_softmax_2", "normalization"),
            ("triton_per_fused_attention_3", "triton_per_fused_attention_3", "reduction"),
            ("CUDA graph 1", "CUDA graph 1", "other"),
            ("redot", "redot", "other"),
            ("broken<(", "broken", "other"),
        ]
        for name, short, category in cases:
            with self.subTest(name):
                content = trace([call(1, 0, 1), kernel(name, 1, 2, 3)])
                self.assertEqual(list(self.grouped(content, "kernel")), [short])
                self.assertEqual(list(self.grouped(content, "category")), [category or "matmul"])

    def test_the_op_decides_for_a_product_or_an_unknown_kernel(self):
        events = []
        for i, (name, inner) in enumerate(
            [("aten::cudnn_convolution", "sgemm"), ("aten::sum", "mystery"), ("aten::sum", "copy")]
        ):
            events += [op(name, 10 * i, 5), call(i + 1, 10 * i + 1, 1)]
            events.append(kernel(inner, i + 1, 50 + 10 * i, i + 1))
        rows = self.grouped(trace(events), "category")
        times = {name: row["micros"] for name, row in rows.items()}
        self.assertEqual(times, {"convolution": 1, "reduction": 2, "copy": 3})

    def test_runs_are_events_on_every_rank(self):
        events = layer() + [call(4, 5, 1), kernel(GEMM, 4, 80, 5)]
        for rank in range(2):
            self.write(f"job/rank{rank}.json", recording(events, rank=rank))
        row = self.rows("op", "job", "--group_by=kernel")["cutlass_80_gemm_bf16"]
        self.assertEqual((row["run_count"], row["micros"], row["total_micros"]), (4, 90, 90))

    def test_without_a_device(self):
        events = [
            op("aten::linear", 0, 30, shapes([[2, 3], [4, 3]])),
            op("aten::t", 1, 2),
            op("aten::mm", 5, 20, shapes([[2, 3], [3, 4]])),
            op("aten::empty", 6, 4),
        ]
        rows = self.grouped(trace(events), "category")
        self.assertEqual({n: row["micros"] for n, row in rows.items()}, {"matmul": 28, "other": 2})
        self.assertIn("no kernels", self.opscope("op", "t.json", "--group_by=kernel").stderr)

    def test_shapes(self):
        mixed = shapes([[4, 8], [], [2], [3]], ["float", "double", "long int", "float"])
        events = [op("aten::x", 0, 5, mixed), op("aten::y", 6, 1), op("aten::x", 8, 2, mixed)]
        rows = self.grouped(trace(events), "shape")
        times = {name: row["micros"] for name, row in rows.items()}
        self.assertEqual(times, {"aten::x 0:4x8|2:2|3:3 fp32,i64": 7, "aten::y": 1})

    def test_narrow_types_of_xla(self):
        run = xspace.event("dot.1", 0, 8, hlo_op="dot.1", hlo_module="jit_f", program_id=5)
        for number, name in (21, "s4"), (25, "fp8"), (27, "u2"), (32, "f4e2m1fn"), (33, "fp8"):
            source = xspace.instruction("x", 1).replace(field(2, 11), field(2, number))
            programs = {"jit_f(5)": xspace.program([source, xspace.instruction("dot.1", 2, [1])])}
            content = xspace.host([run]) + xspace.plane("/host:metadata", [], programs=programs)
            rows = self.rows("op", self.write("t.xplane.pb", content), "--group_by=shape")
            self.assertIn(f"dot 0:4x8 {name}", rows)

    def test_only_equal_shapes_are_compared(self):
        self.write("old.json", trace([op("aten::x", 0, 5, shapes([[64]]))]))
        new = trace([op("aten::x", 0, 5, shapes([[32]]))])
        rows = self.grouped(new, "shape", "--base=old.json")
        statuses = {name: row["status"] for name, row in rows.items()}
        self.assertEqual(statuses, {"aten::x 0:32 bf16": "new", "aten::x 0:64 bf16": "gone"})

    def test_every_export(self):
        self.write("t.json", recording(layer()))
        for output in "table", "markdown", "json", "tfprof", "folded":
            text = self.opscope("op", "t.json", "--group_by=category", f"--output={output}").stdout
            self.assertRegex(text, r"(?s)matmul.*elementwise.*copy")
        only = "--group_by=category", "--show_name_regexes=matmul", "--output=timeline"
        events = json.loads(self.opscope("op", "t.json", *only).stdout)["traceEvents"]
        self.assertEqual([e["name"] for e in events if e.get("cat") == "kernel"], [GEMM])


class Work(Kernels):
    def test_formulas(self):
        qkv = [[2, 4, 10, 8], [2, 2, 10, 8], [2, 2, 10, 6]]
        conv = {3: [2, 2], 4: [1, 1], 5: [1, 1]}
        transposed = {3: [2], 4: [1], 5: [1], 6: True, 7: [1], 8: 2}
        gradients = {7: False, 10: [False, True, True]}
        flash = "aten::_scaled_dot_product_flash_attention"
        cases = [
            ("aten::bmm", shapes([[5, 2, 3], [5, 3, 4]]), 240, 2 * (30 + 60 + 40)),
            ("aten::addmm", shapes([[4], [2, 3], [3, 4], [2, 4]]), 48, 2 * (4 + 6 + 12 + 8)),
            ("aten::linear", shapes([[5, 2, 3], [4, 3], []]), 240, 2 * (30 + 12 + 40)),
            ("aten::_scaled_mm", shapes([[2, 3], [3, 4]], "c10::Float8_e5m2", {6: 6}), 48, 18 + 32),
            # y is 1x4x4x4, and the 1 of conv2d's groups is no flag.
            ("aten::conv2d", shapes([[1, 3, 8, 8], [4, 3, 3, 3]], HALF, {**conv, 6: 1}), 3456, 728),
            # y is 1x6x10.
            ("aten::convolution", shapes([[1, 4, 5], [4, 3, 3], [6]], HALF, transposed), 360, 244),
            (
                "aten::convolution_backward",
                shapes([[1, 4, 4, 4], [1, 3, 8, 8], [4, 3, 3, 3]], HALF, gradients),
                3456,
                2 * (64 + 192 + 108 + 4),
            ),
            (flash, shapes(qkv, BF16, {4: False}), 22400, 2 * (640 + 320 + 240 + 480)),
            (flash, shapes(qkv, BF16, {4: True}), 11200, 3360),
            (flash, shapes([[2, 4, 1, 8], *qkv[1:]], BF16, {4: True}), 2240, 1344),
            (flash + "_backward", shapes([[2, 4, 10, 6], *qkv], BF16, {11: False}), 57600, 5760),
            (
                "flash_attn::_flash_attn_forward",
                shapes([[2, 10, 4, 8], [2, 10, 2, 8], [2, 10, 2, 6]], BF16, {5: True}),
                11200,
                3360,
            ),
            ("aten::add", shapes([[3, 1], [5]], [BF16, "float"]), 3, 6 + 20 + 60),
            ("aten::mul_", shapes([[6], []], [BF16, "double"]), 0, 12 + 8 + 12),
            ("aten::pow", shapes([[], [6]], ["Scalar", "float"]), 0, 48),
            ("aten::relu_", shapes([[6]]), 0, 24),
            ("aten::fill_", shapes([[6], []], ["bool", "Scalar"]), 0, 6),
            ("aten::copy_", shapes([[6], [6]], [BF16, "float"]), 0, 36),
            ("aten::sum", shapes([[6]]), 0, 12),
            ("aten::_softmax_backward_data", shapes([[6], [6]]), 0, 36),
            ("triton_poi_fused_0", shapes([[6], [3], []], [BF16, "int", "Scalar"]), 0, 24),
            ("aten::mm", shapes([[2, 3], [3, 4]], "c10::Strange"), 48, 0),
            ("aten::sum_", shapes([[6]]), 0, 0),
            ("linear", shapes([[2, 3], [4, 3]]), 0, 0),
        ]
        for name, args, flops, traffic in cases:
            with self.subTest(name=name, args=args):
                self.assertEqual(self.work(op(name, 0, 1, args)), (flops, traffic))

    def test_missing_and_absurd_arguments_are_unknown(self):
        image, conv = [[1, 3, 8, 8], [4, 3, 3, 3]], {3: [1], 4: [0], 5: [1]}
        cases = [
            ("aten::mm", {}),
            ("aten::mm", shapes([[2, 3]])),
            ("aten::mm", shapes([[-2, 3], [3, 4]])),
            ("aten::mm", shapes([[2**31, 2**31], [2**31, 2**31]])),
            ("aten::mm", shapes([[2**21, 2**21], [2**21, 2**21]])),
            ("aten::mm", shapes([[10**30, 1], [1, 1]])),
            ("aten::conv2d", shapes(image)),
            ("aten::conv2d", shapes(image, BF16, {**conv, 3: [0]})),
            ("aten::conv2d", shapes(image, BF16, {**conv, 5: [9]})),
            ("aten::conv2d", shapes(image, BF16, {**conv, 4: [2**62]})),
            ("aten::scaled_dot_product_attention", shapes([[1, 2, 4]] * 3)),
        ]
        for name, args in cases:
            with self.subTest(name=name, args=args):
                self.assertEqual(self.work(op(name, 0, 1, args)), (0, 0))
                said = self.opscope("op", "t.json", "--select=float_ops").stderr
                self.assertIn("leaves out 1 op ", said)

    def test_only_the_innermost_of_a_family_counts(self):
        whole, shard = shapes([[8, 8], [8, 8]], "float"), shapes([[2, 8], [8, 8]])
        inner = op("aten::mm", 10, 5, shard)
        wrappers = [
            [op("aten::mm", 0, 30, whole)],
            [op("aten::mm", 0, 30, whole), op("aten::to", 1, 2)],
            [op("aten::mm", 0, 30, whole), op("PythonSubclass", 1, 20)],
            [op("aten::linear", 0, 30, whole), annotation("inside", 1, 20)],
            [op("aten::scaled_dot_product_attention", 0, 30)],
        ]
        for around in wrappers:
            self.assertEqual(self.work(*around, inner), (256, 192))
            self.assertEqual(self.opscope("op", "t.json", "--select=float_ops").stderr, "")
        self.assertEqual(self.work(inner, op("aten::copy_", 11, 1, shapes([[2], [2]]))), (256, 200))

    def test_work_goes_to_the_kernels_of_its_category(self):
        settings = {3: [1], 4: [0], 5: [1]}
        events = [
            op("aten::_convolution", 0, 20, shapes([[1, 1, 10], [1, 1, 1]], BF16, settings)),
            op("aten::cudnn_convolution", 1, 18),
        ]
        for i, name in enumerate(["nchwToNhwcKernel", "fprop_a", "fprop_b", "fprop_c"]):
            events += [call(i + 1, 2 + 2 * i, 1), kernel(name, i + 1, 30 + 10 * i, 10)]
        rows = self.grouped(recording(events), "kernel", "--select=float_ops,rated_micros")
        self.assertEqual(sorted(row["float_ops"] for row in rows.values()), [0, 6, 7, 7])
        self.assertEqual(rows["nchwToNhwcKernel"]["rated_micros"], 10)
        ops = self.rows("op", "t.json", "--select=float_ops")
        self.assertEqual(ops["aten::cudnn_convolution"]["float_ops"], 20)
        self.assertEqual(ops["aten::_convolution"]["float_ops"], 0)

    def test_an_op_whose_kernel_was_lost_keeps_its_work(self):
        events = [e for e in layer() if e["name"] != GEMM]
        self.write("t.json", recording(events))
        row = self.rows("op", "t.json", "--select=float_ops,tflops_per_second,mfu")["aten::mm"]
        self.assertEqual((row["float_ops"], row["tflops_per_second"], row["mfu"]), (2e9, 0, 0))


class Rates(Kernels):
    RATES = "--select=tflops_per_second,gigabytes_per_second,utilization,roofline,mfu"

    def rates(self, content, *args, name="aten::mm"):
        row = self.rows("op", self.write("t.json", content), self.RATES, *args)[name]
        return [row[("total_" if name == ROOT else "") + c] for c in self.RATES[9:].split(",")]

    def test_sums_are_divided_last(self):
        peaks = "--peaks=bf16:100,memory:400"
        self.assertEqual(self.rates(recording(layer()), peaks), [40, 120, 40, 40, 20])
        relu = self.rates(recording(layer()), peaks, name="aten::relu")
        self.assertEqual(relu, [0, 200, 0, 50, 0])
        root = self.rates(recording(layer()), peaks, name=ROOT)
        self.assertEqual(root, [28.571, 142.857, 28.571, 42.857, 20])
        self.assertEqual(self.json("info", "t.json", peaks)["steps"][0]["mfu"], 20)
        self.assertRegex(self.opscope("info", "t.json", peaks).stdout, r"mfu\n +1 .* 20%\n")

    def test_the_table_of_peaks(self):
        a100 = {"id": 0, "name": "NVIDIA A100-SXM4-40GB", "numSms": 108}
        cases = [
            (recording(layer()), 4.042),
            (recording(layer(), a100), 12.821),
            (recording(layer(kind="float"), a100), 205.128),
            (recording(layer(kind="float", gemm="tf32_gemm"), a100), 25.641),
            (recording(layer(device=9), a100, {**a100, "id": 1}), 12.821),
            (recording(layer(device=1), H100, {**a100, "id": 1}), 12.821),
            (recording(layer(device=9), H100, {**a100, "id": 1}), 0),
            (recording(layer(), {**a100, "numSms": 42}), 0),
            (recording(layer(), {**a100, "name": "NVIDIA A1000 40GB"}), 0),
            (recording(layer(), {"id": 0, "name": "Tesla T4"}), 0),
        ]
        for content, utilization in cases:
            with self.subTest(content["deviceProperties"]):
                rates = self.rates(content)
                self.assertEqual((rates[0], rates[2]), (40, utilization))
                self.assertEqual(rates[3] > 0, utilization > 0)
                said = self.opscope("op", "t.json", self.RATES).stderr
                self.assertEqual(said.count("--peaks=DEVICE"), not utilization, said)

    def test_the_flag(self):
        for peaks, utilization in ("a100_40gb", 12.821), ("bf16:1,A10", 32), ("A10,bf16:80", 50):
            self.assertEqual(self.rates(recording(layer()), f"--peaks={peaks}")[2], utilization)
        self.assertEqual(self.rates(recording(layer()), "--peaks=V100")[2], 0)
        for bad in "Z80", "fp7:1", "bf16:0", "bf16:-1", "bf16:nan", "bf16:1x", "bf16:", "x" * 300:
            self.assertIn("peaks: ", self.refused("op", "t.json", f"--peaks={bad}", status=2))

    def test_a_copy_from_the_host_has_no_ideal_time(self):
        for way, share in ("HtoD (Pinned -> Device)", 0), ("DtoD (Device -> Device)", 40):
            copy = event("gpu_memcpy", f"Memcpy {way}", 5, 10, {"correlation": 1, "bytes": 2000})
            events = [op("aten::copy_", 0, 4, shapes([[1000], [1000]])), call(1, 1, 1), copy]
            rates = self.rates(recording(events), "--peaks=memory:1", name="aten::copy_")
            self.assertEqual((rates[1], rates[3]), (0.4, share))

    def test_mfu_is_of_all_the_accelerators(self):
        self.write("job/rank0.json", recording(layer(), rank=0))
        self.write("job/rank1.json", recording(layer(size=2000), rank=1))
        for rank, mfu in ("all", 9), ("0", 2), ("1", 16):
            args = "job", "--peaks=bf16:1000", f"--rank={rank}"
            self.assertEqual(self.rows("op", *args, "--select=mfu")[ROOT]["total_mfu"], mfu)
            self.assertEqual(self.json("info", *args)["steps"][0]["mfu"], mfu)

    def test_mfu_says_what_it_leaves_out(self):
        replayed = [call(9, 30, 1, "cudaGraphLaunch"), kernel(GEMM, 9, 80, 10)]
        self.write("t.json", recording(layer() + replayed))
        self.assertIn("leaves out 20%", self.opscope("info", "t.json").stdout)
        self.assertIn("leaves out 20%", self.opscope("op", "t.json", "--select=mfu").stderr)

    def test_default_columns(self):
        row = self.grouped(recording(layer()), "category")["matmul"]
        self.assertLessEqual({"run_count", "roofline", "gigabytes_per_second"}, set(row))
        row = self.grouped(trace(layer()), "category")["matmul"]
        self.assertEqual(("tflops_per_second" in row, "roofline" in row), (True, False))

    def test_a_tpu_states_its_own(self):
        work = {"hlo_category": "convolution fusion", "flops": 10**9, "bytes_accessed": 10**6}
        ops = [
            xspace.event("loop.1", 0, 50, hlo_category="while", flops=2 * 10**9),
            xspace.event("fusion.1", 0, 20, **work),
            xspace.event("fusion.1", 30, 20, **work),
        ]
        peaks = {"peak_teraflops_per_second": 100.0, "peak_hbm_bw_gigabytes_per_second": 50.0}
        self.write("t.xplane.pb", xspace.plane("/device:TPU:0", [("XLA Ops", ops)], peaks))
        rows = self.rows("op", "t.xplane.pb", self.RATES + ",float_ops", "--group_by=category")
        row = rows["convolution"]
        self.assertEqual(rows[ROOT]["total_float_ops"], 2e9)
        self.assertEqual((row["tflops_per_second"], row["utilization"]), (50, 50))
        self.assertEqual(row["roofline"], 100)
        self.assertEqual(self.json("info", "t.xplane.pb")["steps"][0]["mfu"], 40)
        (given,) = self.json("info", "t.xplane.pb", "--peaks=bf16:200")["steps"]
        self.assertEqual(given["mfu"], 20)

    def test_what_if_takes_a_row_of_shapes(self):
        events = [op("aten::x", 0, 50, shapes([[4]])), op("aten::x", 50, 50, shapes([[8]]))]
        args = self.write("t.json", trace(events)), "--select=critical_micros"
        rows = self.rows("op", *args, "--what_if=aten::x 0:8 bf16=0.2")
        self.assertEqual(rows[ROOT]["total_critical_micros"], 60)

    def test_what_if_takes_a_category(self):
        events = layer()[:-1] + [kernel(RELU, 3, 55, 200)]
        events.append(call(7, 20, 236, "cudaDeviceSynchronize"))
        events[0] = step(1, 0, 256)
        self.write("gpu.json", recording(events))
        self.write("cpu.json", trace([op("aten::mm", 0, 56), op("aten::relu", 56, 200)]))
        for name in "gpu.json", "cpu.json":
            rows = self.rows("op", name, "--select=critical_micros", "--what_if=elementwise=0.5")
            self.assertEqual(rows[ROOT]["total_critical_micros"], 156)


class Explorer(Kernels):
    def setUp(self):
        super().setUp()
        self.args = [self.write("t.json", recording(layer())), "--peaks=bf16:100,memory:400"]

    def test_the_key_goes_round_the_groupings(self):
        by_kernel, by_category, by_shape, by_type = self.screens(self.args, *"KKKK", size="120 24")
        self.assertRegex(by_kernel, r"(?s)by kernel.* roof .*cutlass_80_gemm_bf16 +40.0 us .* 50%")
        self.assertRegex(by_category, r"matmul +40.0 us")
        self.assertIn("aten::relu 0:1000x1000 bf16", by_shape)
        plain = self.screen(self.args, "4", size="120 24")
        self.assertEqual(by_type.splitlines()[2].split(), plain.splitlines()[2].split())

    def test_details_has_the_whole_name(self):
        screen = self.screen([*self.args, "--group_by=kernel"], "gji", size="300 50")
        self.assertIn(GEMM, screen)
        self.assertRegex(screen, r"50\.0% · at best 20.0 us for 40.0 us, bound by\W+arithmetic")

    def test_the_plot(self):
        screen = self.screen(self.args, "KK8g")
        self.assertRegex(screen, r"100 TFLOP/s 400 GB/s")
        self.assertIn("matmul  40.0 us  50 TFLOP/s  150 GB/s  50% of its roof", screen)
        lines = screen.splitlines()
        roof, matmul, relu = (
            next(y for y, line in enumerate(lines) if text in line)
            for text in ("100T│", "▶", "elementwise")
        )
        self.assertTrue(roof < matmul < relu, screen)
        self.assertGreater(lines[matmul].index("▶"), 50)
        self.assertLess(lines[relu].index("●"), 10)

    def test_the_plot_has_the_trees_cursor(self):
        self.assertEqual(self.cursor(self.args, "KK8gj", ENTER), "elementwise")
        self.assertIn("elementwise  20.0 us", self.screen(self.args, "KKgjj8"))
        self.assertEqual(self.cursor(self.args, "KK8Gj"), "elementwise")  # the copy has no work

    def test_the_plot_without_peaks_or_work(self):
        self.assertIn("no roof", self.screen([self.write("u.json", trace(layer()))], "8"))
        bare = self.write("v.json", trace([op("aten::mm", 0, 5)]))
        self.assertIn("a roofline needs", self.screen([bare], "8"))
        for size in "20 5", "30 12", "300 9":
            self.assertTrue(self.screen(self.args, "8j", size=size))

    def test_mfu_in_steps_and_meters(self):
        self.assertRegex(self.screen(self.args, "5"), r"(?s)MFU.* 100 us +20% ")
        self.assertRegex(self.screen(self.args, "5:set -peaks bf16:50", ENTER), r" 100 us +40% ")
        self.assertIn("MFU 20%", self.screen(self.args, "1", size="120 40"))


if __name__ == "__main__":
    main()
