"""The checkers of accelerators and memory: each fires, and keeps quiet at a near miss."""

import harness
from fixtures import advice, kineto as k, xspace as x
from fixtures.advice import STEP, busy, launch, steps, typed

TO_DEVICE = "Memcpy HtoD (Pageable -> Device)"
AMPERE = {"name": "NVIDIA A100", "computeMajor": 8, "totalGlobalMem": 1_000_000}


def tpu(busy_micros, compute, bandwidth):
    """A step in which one op uses these shares of the peaks."""
    stats = {"flops": round(compute * STEP * 1e6), "bytes_accessed": round(bandwidth * STEP * 1e3)}
    op = x.event("%fusion.1 = f32[8] fusion()", 0, busy_micros, "fusion.1", **stats)
    peaks = {"peak_teraflops_per_second": 1.0, "peak_hbm_bw_gigabytes_per_second": 1.0}
    marker = x.event("train", 0, STEP, step_num=1)
    return x.host([marker]) + x.plane("/device:TPU:0", [("XLA Ops", [op])], peaks)


class Idleness(advice.Case):
    def test_low_utilization(self):
        says = ["gpu:0", "busy 4.99 ms of 10.0 ms, 49.9%", "under 50%"]
        self.fires("low_utilization", steps(busy(0, 4990)), says=says, stake=5010)
        self.quiet("low_utilization", steps(busy(0, 5000)))

    def test_overlapping_kernels_count_once(self):
        self.fires("low_utilization", steps(busy(0, 3000) + busy(1000, 4000)), stake=6000)

    def test_a_gpu_that_is_hardly_touched_is_left_out(self):
        self.quiet("low_utilization", steps(busy(0, STEP) + busy(5, 10, device=1)))
        self.fires(
            "low_utilization", steps(busy(0, STEP) + busy(5, 1000, device=1)), says=["gpu:1"]
        )

    def launching(self, count, call, delay=0, period=100):
        """Kernels that wait for their launch call and a delay, and then fill their period."""
        body = busy(count * period, STEP) if count * period < STEP else []
        for n in range(count):
            start, number = n * period, next(advice.correlations)
            body += [
                k.op("aten::add", start, call),
                k.call(number, start, call),
                k.kernel("add", number, start + call + delay, period - call - delay),
            ]
        return steps(body)

    def test_launch_overhead(self):
        self.fires("launch_overhead", self.launching(31, 10), says=["3.10%"], stake=310)
        self.quiet("launch_overhead", self.launching(30, 10))

    def test_launches_that_explain_the_idleness_are_one_finding(self):
        self.assertEqual(self.alarms(self.launching(200, 40, period=50)), ["launch_overhead"])

    def test_launches_behind_a_full_queue_cost_nothing(self):
        body = busy(0, 9000) + [k.call(10**6, 100, 5000), k.kernel("late", 10**6, 9200, 800)]
        self.quiet("launch_overhead", steps(body))
        self.quiet("slow_launch", steps(body))

    def test_slow_launch(self):
        self.fires(
            "slow_launch", self.launching(3, 51), says=["over 50 us: 3", "aten::add (153 us)"]
        )
        self.quiet("slow_launch", self.launching(3, 50))

    def test_late_launch(self):
        self.fires("slow_launch", self.launching(4, 1, 101, 200), says=["device: 4"], stake=404)
        self.quiet("slow_launch", self.launching(4, 1, 100, 200))

    def pausing(self, micros):
        stack = [
            k.frame("train.py(9): main", 0, STEP), k.frame("net.py(4): prepare", 2990, micros + 5)
        ]
        pause = [*stack, k.op("aten::cat", 3000, micros - 10)]
        return steps(busy(0, 3000) + pause + busy(3000 + micros, STEP))

    def test_idle_gaps(self):
        says = ["gpu:0 idles for 2.00 ms", "aten::cat", "net.py:4:prepare < train.py:9:main"]
        self.assertEqual(
            self.fires("idle_gaps", self.pausing(2000), says=says, stake=2000)["step"], 1
        )
        self.assertEqual(self.fires("idle_gaps", self.pausing(201))["severity"], "info")
        self.quiet("idle_gaps", self.pausing(200))

    def test_accelerators_that_idle_together_share_a_finding(self):
        body = [k.op("aten::cat", 3000, 1900)]
        for device in 0, 1:
            body += busy(0, 3000, device) + busy(5000, STEP, device)
        (finding,) = self.found("idle_gaps", steps(body))
        self.assertIn("Likewise: gpu:1 (2.00 ms)", finding["message"])

    def test_synchronization(self):
        def reading(*calls):
            item = [k.op("aten::item", 100, 3000), k.op("aten::_local_scalar_dense", 101, 2990)]
            log = [k.frame("train.py(20): log", 99, 3100), *item, *calls]
            return steps(busy(0, 3000) + log + busy(4000, STEP))

        profile = reading(k.call(10**6, 110, 2900, "cudaStreamSynchronize"))
        says = [".item() at train.py:20:log blocks the host for 2.90 ms"]
        finding = self.fires("synchronization", profile, says=says, stake=1000)
        self.assertEqual((finding["view"], finding["row"]), ("code", "train.py:20:log"))
        self.assertEqual(self.alarms(profile), ["synchronization"])
        self.quiet("synchronization", reading())

    def test_the_profilers_own_last_wait_is_left_out(self):
        events = busy(0, STEP) + [k.call(10**6, 10, STEP - 10, "cudaDeviceSynchronize")]
        self.quiet("synchronization", k.trace(events))

    def test_idle_between_ops(self):
        self.fires("idle_between_ops", tpu(8900, 0.4, 0.4), says=["11%"], stake=1100)
        self.quiet("idle_between_ops", tpu(9010, 0.4, 0.4))
        self.quiet("idle_between_ops", tpu(8900, 0.51, 0.4))


class Kernels(advice.Case):
    def copying(self, count, micros):
        copies = (
            launch("aten::copy_", 100 * n, micros, TO_DEVICE, category="gpu_memcpy")
            for n in range(count)
        )
        return steps(sum(copies, busy(2000, STEP)))

    def test_host_copies(self):
        self.fires("host_copies", self.copying(1, 501), says=["5.01%", "Pin"], stake=501)
        self.quiet("host_copies", self.copying(1, 500))
        self.fires("host_copies", self.copying(11, 2), says=["11 copies a step"])
        self.quiet("host_copies", self.copying(10, 2))

    def test_mixed_precision(self):
        def model(narrow, gpu=None):
            wide = launch("aten::conv2d", 0, STEP - narrow, args=typed("float", [8, 8]))
            half = launch("aten::mm", STEP - narrow, narrow, args=typed("c10::Half", [8, 8]))
            return steps(wide + half, gpu=gpu)

        self.fires("mixed_precision", model(900), says=["9% of it is 16-bit"], stake=4550)
        self.quiet("mixed_precision", model(1000))
        self.quiet("mixed_precision", model(900, {"computeMajor": 6}))

    def test_tf32_off(self):
        def model(kernel, gpu):
            return steps(
                launch("aten::mm", 0, STEP, kernel, typed("float", [8, 8], [8, 8])), gpu=gpu
            )

        self.fires("tf32_off", model("ampere_sgemm_128x64", AMPERE), stake=5000)
        self.assertEqual(self.alarms(model("ampere_sgemm_128x64", AMPERE)), ["tf32_off"])
        self.quiet("tf32_off", model("cutlass_80_tensorop_s1688gemm", AMPERE))
        self.quiet("tf32_off", model("volta_sgemm_128x64", {"computeMajor": 7}))

    def test_roofline(self):
        self.fires("roofline", tpu(STEP, 0.71, 0.49), says=["Compute bound: 71%"])
        self.fires("roofline", tpu(STEP, 0.1, 0.8), says=["Memory bound: 80%"], stake=3000)
        self.quiet("roofline", tpu(STEP, 0.69, 0.1))
        self.quiet("roofline", tpu(STEP, 0.8, 0.51))

    def test_layout_changes(self):
        def model(micros):
            transpose = launch("aten::conv2d", 0, micros, "void cudnn::nchwToNhwcKernel<float>")
            return steps(transpose + busy(micros, STEP))

        self.fires("layout_changes", model(1001), says=["channels-last"], stake=1001)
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
            return steps(
                busy(0, 9000) + [k.frame(f"torch/optim/adam.py(3): {function}", 8500, 1000)]
            )

        finding = self.fires("single_tensor_optimizer", stepping("_single_tensor_adam"), stake=500)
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
            return steps(
                launch("aten::addmm", 0, STEP, args=typed(dtype, [3], [64, side], [side, 64]))
            )

        self.fires("unaligned_matmul", model("c10::Half", 50257), says=["50257 in aten::addmm"])
        self.quiet("unaligned_matmul", model("c10::Half", 50264))
        self.quiet("unaligned_matmul", model("float", 50257))

    def test_host_fill(self):
        def moving(name):
            copy = launch("aten::copy_", 410, 50, TO_DEVICE, category="gpu_memcpy")
            return steps([k.op(name, 0, 400), k.op("aten::to", 400, 100), *copy, *busy(500, STEP)])

        self.fires("host_fill", moving("aten::zeros"), says=["aten::zeros"], stake=500)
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
