"""The checkers that apply to any profile: each fires, and keeps quiet at a near miss."""

import harness
from fixtures import advice, kineto as k, tf_files as tf, xspace as x
from fixtures.advice import LOADER, SERIAL_LOADER, STEP, busy, launch, steps
from fixtures.wire import field


def mm(start=0, length=STEP):
    return k.op("aten::mm", start, length)


def host_steps(*bodies):
    events = []
    for n, body in enumerate(bodies):
        events.append(x.event("train", n * STEP, STEP, step_num=n))
        events += [x.event(name, n * STEP + start, length) for name, start, length in body]
    return x.host(events)


class Costliest(advice.Case):
    def profile(self, length):
        return steps(
            [
                k.frame("train.py(7): forward", 0, 5000),
                k.frame("torch/nn/linear.py(3): forward", 1, 4000),
                k.annotation("encoder", 2, 3000),
                mm(10, length),
                k.op("aten::relu", 6000, 50),
            ]
        )

    def test_op(self):
        says = ["aten::mm, 97.5% of op time (1.95 ms), at train.py:7:forward", "aten::relu (2.50%)"]
        finding = self.fires("costliest_ops", self.profile(1950), says=says, stake=0)
        self.assertEqual((finding["view"], finding["row"]), ("op", "aten::mm"))
        self.quiet("costliest_ops", steps([k.annotation("no op", 0, 100)]))

    def test_it_leads_when_there_is_no_alarm(self):
        result = self.advice(steps([mm()]))
        self.assertEqual([f["checker"] for f in result["findings"]], ["costliest_ops"])
        verdict = "Compute on the CPU limits the step: 100% of its 10.0 ms."
        self.assertEqual((result["verdict"], result["limit"]), (verdict, "compute"))

    def test_kernels_count_and_dispatch_does_not(self):
        body = [k.op("aten::view", 10, 9000), *launch("aten::mm", 0, STEP)]
        self.fires("costliest_ops", steps(body), says=["aten::mm, 100% of device time"])

    def test_line(self):
        finding = self.fires("costliest_lines", self.profile(1000))
        self.assertEqual((finding["view"], finding["row"]), ("code", "train.py:7:forward"))
        self.quiet("costliest_lines", self.profile(999))

    def test_node(self):
        def run(length):
            rest = [k.op("aten::relu", start, 90) for start in range(length, STEP - 90, 90)]
            return steps([k.annotation("encoder", 0, length), mm(0, length), *rest])

        self.quiet("costliest_nodes", self.profile(100))  # it has an alarm
        finding = self.fires("costliest_nodes", run(6000))
        self.assertEqual((finding["view"], finding["row"]), ("scope", "encoder/aten::mm"))


class Input(advice.Case):
    def waiting(self, micros, name=LOADER):
        return steps([k.annotation(name, 0, micros), k.op("aten::stack", 1, 100), mm(6000, 4000)])

    def test_waiting(self):
        says = ["5.01% of the step (limit 5%)", "9.50 ms instead of 10.0 ms", "num_workers"]
        finding = self.fires("input_wait", self.waiting(501), says=says, stake=501)
        self.assertEqual((finding["severity"], finding["row"]), ("moderate", LOADER))
        self.assertEqual(self.fires("input_wait", self.waiting(2001))["severity"], "high")
        self.quiet("input_wait", self.waiting(500))

    def test_what_the_device_hides_is_no_wait(self):
        body = [*busy(0, STEP), k.annotation(LOADER, 5, 5000), advice.synchronize(5005, STEP)]
        self.quiet("input_wait", steps(body))

    def test_tf_data(self):
        self.fires("input_wait", host_steps([("next:IteratorGetNext", 0, 3000)]), stake=3000)
        self.quiet("input_wait", host_steps([("Iterator::Root::Map", 0, 3000)]))

    def test_tf_data_under_keras_has_no_op_that_waits(self):
        waits = [x.event("Iterator::Root", 0, 4000), x.event("Iterator::Root::Prefetch", 1, 3998)]
        lines = [
            ("python", [x.event("train", 0, STEP, step_num=0)]),
            ("tf_data_iterator_get_next/1", waits),
            ("tf_data_private_threadpool/2", [x.event("parse:StringToNumber", 0, 3990)]),
            ("tf_Compute/3", [x.event("a:MatMul", 4000, 6000)]),
        ]
        self.fires("input_wait", x.plane("/host:CPU", lines), says=["40%"], stake=4000)

    def test_a_starved_gpu_is_one_finding(self):
        waiting = k.annotation(SERIAL_LOADER, 0, 8000)
        profile = steps([waiting, *busy(8000, STEP), advice.synchronize(8001, STEP)])
        self.assertEqual(self.alarms(profile), ["input_wait"])
        self.fires("input_wait", profile, says=["set num_workers"], stake=8000)
        verdict = "Input limits the step: 80% of its 10.0 ms, and gpu:0 is busy for 20%."
        self.assertEqual(self.advice(profile)["verdict"], verdict)
        self.quiet("idle_gaps", profile)
        self.quiet("serial_loader", profile)

    def test_serial_loader(self):
        self.fires("serial_loader", self.waiting(200, SERIAL_LOADER), says=["num_workers"])
        self.quiet("serial_loader", self.waiting(200))


class Pace(advice.Case):
    def run_of(self, *walls):
        bodies = [[mm(0, 5000), k.op("aten::mul", 5000, wall - 5000)] for wall in walls]
        return steps(*bodies, walls=walls)

    def test_slow_step(self):
        profile = self.run_of(STEP, STEP, 19_000, STEP)
        says = ["Step 3", "1.9 times the median", "aten::mul grew most (+9.00 ms)"]
        finding = self.fires("slow_step", profile, says=says, stake=9000 / 4)
        self.assertEqual((finding["step"], finding["row"]), (3, "aten::mul"))
        self.fires("slow_step", profile, args=["--step=3"], stake=9000)
        self.quiet("slow_step", profile, args=["--step=2"])
        compared = ["--step=3", "--base_step=median"]
        self.assertEqual(self.alarms(profile, args=compared), ["regression"])
        self.quiet("slow_step", self.run_of(STEP, STEP, 15_000, STEP))

    def test_a_step_is_compared_with_its_own_kind(self):
        def step(name):
            return [mm(), k.annotation(name, STEP, STEP), k.op("aten::add_", STEP, STEP)]

        def run(name):
            bodies = [[mm()], [mm()], step(name)] * 2
            return steps(*bodies, walls=[STEP, STEP, 2 * STEP] * 2)

        self.quiet("slow_step", run("Optimizer.step#SGD.step"))
        self.fires("slow_step", run("evaluate"), says=["alone runs evaluate", "worst of 2"])

    def test_warm_up(self):
        profile = self.run_of(20_001, STEP, STEP)
        self.fires("warm_up", profile, says=["leave it out of averages"])
        self.assertEqual(self.alarms(profile), ["warm_up"])
        self.quiet("warm_up", self.run_of(20_000, STEP, STEP))

    def test_compilation(self):
        work, compiles = ("a:MatMul", 3000, 7000), ("backend_compile", 0, 3000)
        self.fires(
            "compilation", host_steps([compiles, work], [work]), says=["warm-up"], stake=1500
        )
        self.fires(
            "compilation", host_steps(*[[compiles, work]] * 2), says=["recurs in 2", "shapes"]
        )
        later = host_steps([work], [compiles, work])
        again = self.fires("compilation", later, says=["Recompiling"])
        self.assertEqual(again["step"], 1)
        self.assertNotIn("warm-up", again["message"])
        brief = [("backend_compile", 0, 100), ("a:MatMul", 100, 9900)]
        self.quiet("compilation", host_steps(brief))

    def test_regression(self):
        def run(wall, op):
            return steps(*[[mm(0, 9000), k.op(op, 9000, wall - 9000)]] * 3, walls=[wall] * 3)

        base = ["--base", self.write("base.json", run(STEP, "aten::tanh"))]
        says = ["up 20%", "aten::gelu grew most (+3.00 ms, new)", "Gone: aten::tanh (-1.00 ms)"]
        finding = self.fires(
            "regression", run(12_000, "aten::gelu"), args=base, says=says, stake=2000
        )
        self.assertEqual(finding["row"], "aten::gelu")
        self.fires(
            "regression", run(10_500, "aten::tanh"), args=base, says=["No regression"], stake=0
        )
        sorting = run(20_000, "aten::sort")
        self.assertEqual(self.alarms(sorting, args=base), ["regression"])
        self.fires("regression", sorting, args=base, says=["Data shuffling"])

    def test_a_change_within_the_noise_is_no_regression(self):
        base = ["--base", self.write("base.json", self.run_of(9500, 14_000, 9500))]
        self.fires(
            "regression", self.run_of(10_000, 15_000, 11_000), args=base, says=["noise"], stake=0
        )


class Ops(advice.Case):
    def test_debug_output(self):
        work = ("a:MatMul", 5000, 100)
        self.fires("debug_output", host_steps([("debug_print", 0, 501), work]), stake=501)
        self.quiet("debug_output", host_steps([("debug_print", 0, 500), work]))

    def test_data_shuffling(self):
        def sorting(micros):
            return steps([k.frame("a.py(3): gate", 0, 5000), k.op("aten::sort", 1, micros)])

        says = ["(aten::sort at a.py:3:gate) takes 31% of the step"]
        self.fires("data_shuffling", sorting(3100), says=says, stake=3100)
        self.quiet("data_shuffling", sorting(3000))

    def test_the_demo(self):
        first, second = self.json("advise", "--demo=tfprof")["findings"][:2]
        self.assertRegex(first["message"][:75], r"TopKV2 at train\.py:\d+:sparse_gate")
        self.assertEqual((second["step"], second["row"]), (5, "HistogramSummary"))


class Ranks(advice.Case):
    def rank(self, number, work, wait):
        body = [mm(0, work), k.annotation("gloo:all_reduce", work, wait, tid=2)]
        return steps(body, body, rank=number)

    def test_straggler(self):
        ranks = self.rank(0, 4000, 6000), self.rank(1, 9900, 100), self.rank(2, 4000, 6000)
        says = ["rank 1 straggles by 5.90 ms", "2 of 2 steps", "aten::mm grew most"]
        self.fires("straggler", *ranks, says=says, stake=5900)
        self.assertEqual(self.alarms(*ranks), ["straggler"])
        self.assertEqual(self.alarms(*ranks, args=["--rank=0"]), ["straggler"])
        self.quiet("straggler", self.rank(0, 4000, 6000), self.rank(1, 5000, 5000))

    def test_stakes_do_not_add_across_ranks(self):
        ranks = [self.rank(number, 1000, 9000) for number in range(4)]
        self.fires("exposed_communication", *ranks, stake=9000)

    def test_barrier_wait(self):
        def host(wait):
            return host_steps([("a:MatMul", 0, STEP - wait), ("barrier-cores", STEP - wait, wait)])

        self.assertNotIn("last", self.fires("barrier_wait", host(1001), stake=1001)["message"])
        says = ["rank 2 (file2) comes last"]
        self.fires("barrier_wait", host(4000), host(4001), host(10), says=says)
        self.quiet("barrier_wait", host(1000))

    def reducing(self, start, length, compute_end):
        *host, kernel = launch("nccl:all_reduce", 1, length, "ncclKernel")
        kernel.update(ts=k.EPOCH + start, tid=8)
        end = max(compute_end, start + length)
        body = [*busy(0, compute_end), *host, kernel, advice.synchronize(2, end)]
        return steps(body, walls=[end])

    def test_exposed_communication(self):
        checker = "exposed_communication"
        finding = self.fires(checker, self.reducing(9000, 1000, 9000), says=["10%"], stake=1000)
        self.assertEqual(finding["row"], "nccl:all_reduce")
        self.quiet(checker, self.reducing(9500, 500, 9500))

    def test_hidden_communication(self):
        self.fires("communication", self.reducing(100, 301, STEP), says=["3.01%"], stake=0)
        self.quiet("communication", self.reducing(100, 300, STEP))
        self.quiet("communication", self.reducing(7000, 3000, 7000))

    def test_a_straggler_is_measured_against_the_typical_rank(self):
        works = 1000, 4000, 9900, 4000
        ranks = [self.rank(number, work, STEP - work) for number, work in enumerate(works)]
        self.fires("straggler", *ranks, stake=5900)


class Graphs(advice.Case):
    def test_transfers(self):
        def run(micros):
            source, target = "/job:ps/replica:0/task:1/cpu:0", "/job:worker/replica:0/task:0/cpu:0"
            label = field(8, f"[9B] w from {source} to {target}")
            sent = [
                tf.ran("RecvTensor", 1000, micros, label, tf.output(1_000_000)),
                tf.ran("RecvTensor", 10, 40, label, tf.output(4)),
            ]
            return tf.run_meta({tf.CPU: [tf.ran("a", 1, 999), *sent, tf.ran("b", 5000, 5001)]})

        says = ["ps/task:1/cpu:0 to worker/task:0/cpu:0", "latency 40.0 us", "bandwidth 500 MB/s"]
        self.fires("transfers", run(2000), says=says, stake=2000)
        self.assertNotIn("transfers", self.alarms(run(500)))
        self.quiet("transfers", tf.step(0))

    def test_critical_path(self):
        graph = (
            tf.node("in", "Const", ["join"])  # a loop
            + tf.node("slow", "Conv2D", ["in"])
            + tf.node("quick", "Relu", ["in"])
            + tf.node("join", "Add", ["quick", "slow"])
        )

        def run(end):
            ops = [
                ("in", 1, 100), ("slow", 101, 700), ("quick", 101, 600), ("join", end - 199, 200)
            ]
            return tf.run_meta({tf.CPU: [tf.ran(*op) for op in ops]})

        says = ["1.00 ms, 50% of the step, through 3 ops", "Conv2D (700 us)"]
        finding = self.fires("critical_path", graph, run(2000), says=says)
        self.assertEqual((finding["view"], finding["row"]), ("graph", "slow"))
        self.quiet("critical_path", graph, run(10_000))

    def test_nhwc(self):
        def model(layout, device):
            graph = tf.node("conv", "Conv2D", data_format=layout)
            return graph, tf.run_meta({device: [tf.ran("conv", 1, 50)]})

        self.assertEqual(self.fires("nhwc_on_gpu", *model("NHWC", tf.GPU))["row"], "conv")
        self.quiet("nhwc_on_gpu", *model("NCHW", tf.GPU))
        self.quiet("nhwc_on_gpu", *model("NHWC", tf.CPU))

    def test_unfused_batch_norm(self):
        graph = tf.node("BatchNorm/mean", "Mean")
        self.assertEqual(self.fires("unfused_batch_norm", graph)["row"], "BatchNorm/mean")
        self.quiet("unfused_batch_norm", graph + tf.node("BatchNorm/op", "FusedBatchNormV3"))


if __name__ == "__main__":
    harness.main()
