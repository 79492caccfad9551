"""The checkers of accelerators and memory: each fires, and keeps quiet at a near miss."""

import harness
from fixtures import advice, kineto as k, xspace as x
from fixtures.advice import STEP, busy, device_bound, launch, steps, synchronize, typed

TO_DEVICE = "Memcpy HtoD (Pageable -> Device)"
AMPERE = {"name": "NVIDIA A100", "computeMajor": 8, "totalGlobalMem": 1_000_000}


def tpu(busy_micros, compute, bandwidth):
    """A step in which one op uses these shares of the peaks."""
    stats = {"flops": round(compute * STEP * 1e6), "bytes_accessed": round(bandwidth * STEP * 1e3)}
    op = x.event("%fusion.1 = f32[8] fusion()", 0, busy_micros, "fusion.1", **stats)
    peaks = {"peak_teraflops_per_second": 1.0, "peak_hbm_bw_gigabytes_per_second": 1.0}
    marker = x.event("train", 0, STEP, step_num=1)
    return x.host([marker]) + x.plane("/device:TPU:0", [("XLA Ops", [op])], peaks)


def paced(count, host, kernel, call=2, delay=0):
    """Ops that take the host this long each, and whose kernels never queue. Then it waits."""
    body = []
    for n in range(count):
        start, number = n * host, next(advice.correlations)
        body += [
            k.op("aten::add", start, host),
            k.call(number, start + host - call, call),
            k.kernel("add", number, start + host + delay, kernel),
        ]
    end = count * host + delay + kernel
    return steps(body + [synchronize(count * host, end)], walls=[end])


class Idleness(advice.Case):
    def test_a_launch_bound_step_is_one_finding(self):
        profile = paced(200, 40, 10)
        says = ["200 kernels a step, of 10.0 us", "CUDA graph", "Assuming that"]
        finding = self.fires("launch_overhead", profile, says=says)
        self.assertAlmostEqual(finding["micros_at_stake"], 6010, delta=10)
        self.assertEqual(self.alarms(profile), ["launch_overhead"])
        self.assertEqual(self.advice(profile)["limit"], "host")

    def test_a_cure_that_only_uncovers_the_device_is_no_alarm(self):
        profile = paced(200, 40, 39)
        self.fires("launch_overhead", profile, says=["gains little"], stake=0)

    def test_launches_behind_a_queue_cost_nothing(self):
        profile = steps(device_bound(*[("aten::mm", 100)] * 100))
        self.assertEqual(self.alarms(profile), [])
        self.assertEqual(self.advice(profile)["limit"], "compute")

    def test_low_utilization(self):
        self.fires("low_utilization", paced(10, 400, 100), says=["between gpu:0's ops"])
        self.quiet("low_utilization", steps(device_bound(("aten::mm", None))))

    def test_a_gpu_with_less_to_do(self):
        body = device_bound(("aten::mm", None))
        self.quiet("low_utilization", steps(busy(0, 5, device=1) + body))
        uneven = steps(busy(0, 1000, device=1) + body)
        self.fires("low_utilization", uneven, says=["gpu:1"], stake=0)

    def test_slow_launch(self):
        self.fires("slow_launch", paced(30, 100, 10, call=51), says=["aten::add"])
        self.quiet("slow_launch", paced(30, 100, 10, call=50))

    def test_late_launch(self):
        def late(delay):
            *host, kernel = launch("aten::mm", 0, 1000)
            kernel["ts"] += delay
            return steps([*host, kernel, synchronize(1, 1000 + delay)], walls=[1000 + delay])

        self.fires("unrecorded_work", late(101), says=["aten::mm", "late"], stake=0)
        self.quiet("unrecorded_work", late(100))

    def pausing(self, micros, *inside):
        stack = [k.frame("train.py(9): main", 0, STEP), k.frame("net.py(4): prepare", 3000, micros)]
        end = 3000 + micros
        body = [*busy(0, 3000), synchronize(1, 3000), *busy(end, STEP), synchronize(end + 1, STEP)]
        return steps(stack + body + list(inside))

    def test_idle_gaps(self):
        profile = self.pausing(2000, k.op("aten::cat", 3100, 1500))
        says = ["net.py:4:prepare takes 20%", "under train.py:9:main", "mostly aten::cat"]
        finding = self.fires("idle_gaps", profile, says=says, stake=2000)
        self.assertEqual((finding["view"], finding["row"]), ("code", "net.py:4:prepare"))
        self.assertEqual(self.alarms(profile), ["idle_gaps"])
        self.quiet("idle_gaps", self.pausing(999))

    def reading(self, ops):
        """The host reads a value, and then takes this many ops of 100 us to give the GPU work."""
        item = [k.op("aten::item", 1, 2999), synchronize(2, 3000, "cudaStreamSynchronize")]
        body = [*busy(0, 3000), k.frame("train.py(20): log", 1, 2999), *item]
        for start in range(3000, 3000 + 100 * ops, 100):
            body += [k.op("aten::view", start, 99), *busy(start + 99, start + 100)]
        end = 3000 + 100 * ops
        return steps(body + busy(end, STEP) + [synchronize(end + 1, STEP)])

    def test_synchronization(self):
        says = [".item() at train.py:20:log"]
        finding = self.fires("synchronization", self.reading(10), says=says)
        self.assertAlmostEqual(finding["micros_at_stake"], 1000, delta=20)
        self.assertEqual((finding["view"], finding["row"]), ("code", "train.py:20:log"))
        self.assertEqual(self.alarms(self.reading(10)), ["synchronization"])

    def test_a_sync_on_a_busy_gpu_costs_nothing(self):
        self.quiet("synchronization", self.reading(0))

    def test_start_up_and_the_profiler_are_no_fault(self):
        def run(*more):
            number = next(advice.correlations)
            first = [k.op("aten::mm", 0, 8000), k.call(number, 0, 8000), *more]
            return steps([*first, k.kernel("gemm", number, 8000, 2000), synchronize(8000, STEP)])

        buffers = k.event("overhead", "Activity Buffer Request", 0, 8000, pid=-1, tid=0)
        for checker, profile in ("start_up", run()), ("profiler_overhead", run(buffers)):
            self.fires(checker, profile, says=["8.00 ms"], stake=0)
            self.assertEqual(self.alarms(profile), [])

    def test_kernels_that_were_never_recorded_blame_nothing(self):
        result = self.advice(steps([k.call(n, 100 * n, 5) for n in range(1, 9)]))
        self.assertIn("cannot say", result["verdict"])
        self.assertFalse([f for f in result["findings"] if f["micros_at_stake"]])

    def test_a_tpu_that_waits(self):
        def run(name, second):
            ops = [x.event(f"%{name}.1 = f32[8] {name}()", 0, 4000, f"{name}.1")]
            ops += [x.event("%fusion.2 = f32[8] fusion()", second, STEP - second, "fusion.2")]
            return x.plane("/device:TPU:0", [("XLA Ops", ops)])

        self.fires("copy_wait", run("copy-done", 4000), says=["40%"], stake=4000)
        self.assertEqual(self.advice(run("copy-done", 4000))["limit"], "compute")
        self.fires("idle_between_ops", run("fusion", 6000), says=["20%"])
        self.assertEqual(self.alarms(run("fusion", 4000)), [])


class Kernels(advice.Case):
    def copying(self, count, micros):
        copy = ("aten::copy_", micros, TO_DEVICE, None, "gpu_memcpy")
        return steps(device_bound(*[copy] * count, ("aten::mm", None)))

    def test_host_copies(self):
        self.fires("host_copies", self.copying(1, 600), says=["6% of", "Pin"])
        self.quiet("host_copies", self.copying(1, 499))
        self.fires("host_copies", self.copying(11, 20), says=["11 copies a step"], stake=0)
        self.quiet("host_copies", self.copying(10, 22))

    def test_a_copy_that_compute_hides_is_no_finding(self):
        *host, copy = launch("aten::copy_", 0, 5000, TO_DEVICE, category="gpu_memcpy")
        body = [*host, {**copy, "tid": 8}, *busy(1, STEP), synchronize(2, STEP)]
        self.quiet("host_copies", steps(body))

    def test_mixed_precision(self):
        def model(narrow, gpu=None):
            wide = ("aten::conv2d", STEP - narrow, "conv", typed("float", [8, 8]))
            half = ("aten::mm", narrow, "product", typed("c10::Half", [8, 8]))
            return steps(device_bound(wide, half), gpu=gpu)

        self.fires("mixed_precision", model(900), says=["16 bits halve that"], stake=4550)
        self.quiet("mixed_precision", model(1000))
        self.quiet("mixed_precision", model(900, {"computeMajor": 6}))

    def test_tf32_off(self):
        def model(kernel, gpu):
            product = ("aten::mm", None, kernel, typed("float", [8, 8], [8, 8]))
            return steps(device_bound(product), gpu=gpu)

        self.fires("tf32_off", model("ampere_sgemm_128x64", AMPERE), stake=5000)
        self.assertEqual(self.alarms(model("ampere_sgemm_128x64", AMPERE)), ["tf32_off"])
        self.quiet("tf32_off", model("cutlass_80_tensorop_s1688gemm", AMPERE))
        self.quiet("tf32_off", model("volta_sgemm_128x64", {"computeMajor": 7}))

    def test_roofline(self):
        self.fires("roofline", tpu(STEP, 0.71, 0.49), says=["Compute bound: 71%"], stake=0)
        self.fires("roofline", tpu(STEP, 0.1, 0.8), says=["Memory bound: 80%"], stake=0)
        self.quiet("roofline", tpu(STEP, 0.69, 0.1))
        self.quiet("roofline", tpu(STEP, 0.8, 0.51))

    def test_slow_kernels(self):
        gpu = {**AMPERE, "name": "NVIDIA A100-SXM4-80GB"}

        def model(side):
            shapes = typed("c10::Half", [side, side], [side, side])
            return steps(device_bound(("aten::mm", None, "hgemm", shapes)), gpu=gpu)

        self.fires("slow_kernels", model(4096), says=["aten::mm, at 4.4", "reach half"])
        self.quiet("slow_kernels", model(8192))

    def test_unfused_elementwise(self):
        def model(kernel, micros):
            return steps(device_bound(("aten::mul", micros, kernel), ("aten::mm", None, "hgemm")))

        eager = "void at::native::vectorized_elementwise_kernel<4, MulFunctor>(int)"
        self.fires("unfused_elementwise", model(eager, 6000), says=["aten::mul"], stake=3000)
        self.assertEqual(self.advice(model(eager, 6000))["limit"], "memory")
        self.quiet("unfused_elementwise", model(eager, 3000))
        self.quiet("unfused_elementwise", model("triton_poi_fused_mul_0", 6000))

    def test_layout_changes(self):
        def model(micros):
            transpose = ("aten::conv2d", micros, "void cudnn::nchwToNhwcKernel<float>")
            return steps(device_bound(transpose, ("aten::conv2d", None)))

        finding = self.fires("layout_changes", model(1100), says=["channels-last"])
        self.assertAlmostEqual(finding["micros_at_stake"], 1100, delta=2)
        self.quiet("layout_changes", model(1000))


def on_gpu(start, size, address):
    event = k.memory(start, size, address)
    event["args"].update({"Device Type": 1, "Device Id": 0})
    return event


class Memory(advice.Case):
    def holding(self, size, addresses=True):
        body = busy(0, STEP)
        changes = [("aten::cat", 400_000, 1), ("aten::add", -400_000, 1)]
        changes += [("aten::mm", size, 2), ("aten::exp", 100_000, 3)]
        for n, (name, change, address) in enumerate(changes, 1):
            body += [k.op(name, 100 * n, 50), on_gpu(100 * n + 1, change, address * addresses)]
        return steps(body, gpu=AMPERE)

    def test_memory_full(self):
        self.fires("memory_full", self.holding(801_000), says=["90.1%", "aten::mm (801 kB)"])
        self.quiet("peak_memory", self.holding(801_000))
        self.quiet("memory_full", self.holding(800_000))

    def test_peak_memory(self):
        says = ["gpu:0 peaks at 600 kB", "Held by: aten::mm (500 kB), aten::exp (100 kB)."]
        self.assertEqual(
            self.fires("peak_memory", self.holding(500_000), says=says)["row"], "aten::mm"
        )
        self.fires("peak_memory", self.holding(500_000, addresses=False), says=says)
        older = steps([k.op("aten::add", 0, 5), on_gpu(1, -100, 1)])
        self.fires("peak_memory", older, says=["peaks at 100 B", "(before recording)"])


class Patterns(advice.Case):
    def test_single_tensor_optimizer(self):
        def stepping(function):
            loop = k.frame(f"torch/optim/adam.py(3): {function}", 9000, 1000)
            return steps([*busy(0, 9000), synchronize(1, 9000), loop])

        finding = self.fires("single_tensor_optimizer", stepping("_single_tensor_adam"), stake=750)
        self.assertEqual(finding["row"], "adam.py:3:_single_tensor_adam")
        self.quiet("single_tensor_optimizer", stepping("_multi_tensor_adam"))

    def test_a_few_tensors_on_the_host_are_no_matter(self):
        self.quiet(
            "single_tensor_optimizer", steps([k.frame("sgd.py(3): _single_tensor_sgd", 0, 1000)])
        )

    def test_indexing_loop(self):
        def looping(turns, first="aten::select"):
            names = [first, "aten::mul", first, "aten::copy_"] * turns
            return steps([k.op(name, 10 * n, 10) for n, name in enumerate(names)])

        self.fires("indexing_loop", looping(10), stake=400)
        self.quiet("indexing_loop", looping(9))
        self.quiet("indexing_loop", looping(10, "aten::add"))

    def test_unaligned_matmul(self):
        def model(dtype, side):
            shapes = typed(dtype, [3], [64, side], [side, 64])
            return steps(device_bound(("aten::addmm", None, "product", shapes)))

        self.fires("unaligned_matmul", model("c10::Half", 50257), says=["50257 in aten::addmm"])
        self.quiet("unaligned_matmul", model("c10::Half", 50264))
        self.quiet("unaligned_matmul", model("float", 50257))

    def test_host_fill(self):
        def moving(name):
            copy = launch("aten::copy_", 410, 50, TO_DEVICE, category="gpu_memcpy")
            rest = [*busy(500, STEP), synchronize(501, STEP)]
            return steps([k.op(name, 0, 400), k.op("aten::to", 400, 100), *copy, *rest])

        self.fires("host_fill", moving("aten::zeros"), says=["aten::zeros", "5% of"])
        self.quiet("host_fill", moving("aten::stack"))

    def test_gradients_zeroed(self):
        def zeroing(start):
            zero_grad = k.annotation("Optimizer.zero_grad#SGD.zero_grad", 0, 500)
            return steps([zero_grad, k.op("aten::zero_", start, 400)])

        self.fires("gradients_zeroed", zeroing(10), says=["set_to_none"], stake=400)
        self.quiet("gradients_zeroed", zeroing(600))

    def test_bias_before_norm(self):
        def model(bias, after):
            conv = k.op("aten::conv2d", 0, 100, typed("float", [1, 3, 8, 8], [4, 3, 3, 3], bias))
            return steps([conv, k.op("aten::add_", 100, 5), k.op(after, 110, 50)])

        self.fires("bias_before_norm", model([4], "aten::batch_norm"), says=["bias=False"])
        self.quiet("bias_before_norm", model([], "aten::batch_norm"))
        self.quiet("bias_before_norm", model([4], "aten::relu"))

    def test_data_parallel(self):
        def model(name):
            return steps([k.annotation(name, 5, 200), *busy(0, STEP)])

        self.fires("data_parallel", model("DataParallel.forward"), says=["DistributedDataParallel"])
        self.fires("data_parallel", model("gloo:all_reduce"), says=["NCCL"])
        self.quiet("data_parallel", model("DistributedDataParallel.forward"))


if __name__ == "__main__":
    harness.main()
