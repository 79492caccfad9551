"""Causes on a host with no accelerator: Python, the compiler, tiny ops and attention."""

import harness
from fixtures import advice, kineto as k, xspace as x
from fixtures.advice import STEP, steps


def mm(start, end):
    return k.op("aten::mm", start, end - start)


def jax(*bodies, gap=0):
    """Steps with these (name, start, length) on Python's thread, after 4 ms of an XLA op."""
    python, pool = [], []
    for n, body in enumerate(bodies):
        wall = max([4000] + [start + length for _, start, length in body])
        python.append(x.event("train", gap, wall, step_num=n))
        python += [x.event(name, gap + start, length) for name, start, length in body]
        pool.append(x.event("dot.1", gap, 4000, hlo_op="dot.1", hlo_module="jit_f"))
        gap += wall
    return x.plane("/host:CPU", [("python", python), ("tf_XLAEigen/1", pool)])


class Python(advice.Case):
    def stepping(self, *frames):
        return steps([k.frame("job.py(1): step", 0, STEP), mm(0, 5000), *frames])

    def test_the_deepest_function_of_the_users_own(self):
        profile = self.stepping(
            k.frame("job.py(7): report", 5000, 5000),
            k.frame("job.py(9): average", 5010, 4900),
            k.frame("/usr/lib/python3/json/encoder.py(4): encode", 5020, 3000),
        )
        says = ["job.py:9:average takes 50%", "under job.py:7:report", "mostly encoder.py:4:encode"]
        finding = self.fires("python_time", profile, says=says, stake=5000)
        self.assertEqual((finding["view"], finding["row"]), ("code", "job.py:9:average"))
        self.assertEqual(self.alarms(profile), ["python_time"])

    def test_two_causes_are_two_findings(self):
        frames = k.frame("job.py(7): one", 5000, 2000), k.frame("job.py(8): other", 7000, 3000)
        found = self.found("python_time", self.stepping(*frames))
        expected = [("job.py:8:other", 3000), ("job.py:7:one", 2000)]
        self.assertEqual([(f["row"], f["micros_at_stake"]) for f in found], expected)

    def test_a_loop_in_the_step_itself(self):
        calls = [k.frame("<built-in function len>", 5000 + 50 * n, 40) for n in range(100)]
        self.fires("python_time", self.stepping(*calls), says=["job.py:1:step"], stake=5000)

    def test_small_parts_that_add_up(self):
        frames = [k.frame(f"job.py({n}): part{n}", 5000 + 1000 * n, 1000) for n in range(5)]
        says = ["several places", "job.py:0:part0 (10%)"]
        self.fires("python_time", self.stepping(*frames), says=says, stake=5000)

    def test_with_no_stacks_the_ops_around_say_where(self):
        def pausing(micros):
            return steps([mm(0, 3000), k.op("aten::relu", 3000 + micros, 7000 - micros)])

        says = ["between aten::mm and aten::relu", "with_stack=True"]
        self.fires("python_time", pausing(1001), says=says, stake=1001)
        self.assertEqual(self.alarms(pausing(1000)), [])

    def test_garbage_collection(self):
        profile = self.stepping(k.frame("<built-in function collect>", 5000, 5000))
        self.fires("garbage_collection", profile, says=["at job.py:1:step"], stake=5000)
        self.assertEqual(self.alarms(profile), ["garbage_collection"])
        frames = [("$job.py:3 tidy", 4000, 6000), ("$gc collect", 4000, 5999)]
        self.fires("garbage_collection", jax(frames), says=["at job.py:3:tidy"], stake=5999)

    def test_a_slow_step_is_named_by_its_annotation(self):
        profile = jax([], [], [("dump", 4000, 8000)], [])
        finding = self.fires("slow_step", profile, says=["dump", "step 2"], stake=2000)
        self.assertEqual(finding["step"], 2)
        self.assertEqual(self.alarms(profile), ["slow_step"])
        self.assertEqual(self.alarms(jax([], [], [], [])), [])

    def test_steps_that_time_only_the_dispatch(self):
        markers = [x.event("train", 100 * n, 90, step_num=n) for n in range(3)]
        ops = [x.event("dot.1", 50 + 4000 * n, 4000, hlo_op="dot.1") for n in range(3)]
        profile = x.plane("/host:CPU", [("python", markers), ("tf_XLAEigen/1", ops)])
        self.assertEqual(self.alarms(profile), ["unblocked_steps"])
        self.fires("unblocked_steps", profile, says=["block_until_ready"])


class Compiled(advice.Case):
    def graph(self, start, length):
        return k.annotation("## Call CompiledFxGraph abc ##", start, length)

    def test_a_compiled_graph_is_work(self):
        profile = steps([k.op("Torch-Compiled Region: 0/0", 0, STEP), self.graph(100, 9800)])
        self.assertEqual(self.alarms(profile), [])
        self.fires("costliest_ops", profile, says=["the compiled graph, 100%"])

    def test_graph_breaks(self):
        def run(outer):
            body = [k.op("Torch-Compiled Region: 0/0", 0, STEP)] if outer else []
            for start in range(0, STEP, 100):
                body += [k.op("Torch-Compiled Region: 1/0", start, 100), self.graph(start + 60, 40)]
            return steps(body)

        self.fires("graph_breaks", run(True), says=["100 pieces", "fullgraph"], stake=6000)
        self.assertEqual(self.alarms(run(True)), ["graph_breaks"])
        self.quiet("graph_breaks", run(False))

    def test_slow_python_in_a_break_is_named_and_not_the_break(self):
        regions = [k.op(f"Torch-Compiled Region: {n}/0", 9000 * n, STEP - 9000 * n) for n in (0, 1)]
        graphs = [self.graph(0, 1000), self.graph(9000, 1000)]
        profile = steps([*regions, *graphs, k.frame("job.py(7): log", 1000, 8000)])
        self.assertEqual(self.alarms(profile), ["python_time"])

    def test_compiling_after_steps_that_were_not_recorded_is_recompiling(self):
        def run(number):
            return k.trace([k.step(number, 0, STEP), k.op("dynamo", 0, 5000), mm(5000, STEP)])

        self.fires("compilation", run(0), says=["warm-up"], stake=5000)
        self.fires("compilation", run(3), says=["Recompiling"], stake=5000)


class Ops(advice.Case):
    def test_tiny_ops(self):
        def looping(count):
            tiny = [k.op("aten::tanh", 4 * n, 2) for n in range(count)]
            return steps([*tiny, mm(4 * count, STEP)])

        says = ["1,000 ops a step", "aten::tanh", "three quarters"]
        self.fires("tiny_ops", looping(1000), says=says, stake=3000)
        self.assertEqual(self.alarms(looping(1000)), ["tiny_ops"])
        self.assertEqual(self.alarms(looping(500)), [])

    def test_copies_are_no_arithmetic_unless_a_product_makes_them(self):
        def copying(op):
            return steps([k.op(op, 0, 4000), k.op("aten::copy_", 0, 3999), mm(4000, STEP)])

        self.fires("tensor_copies", copying("aten::clone"), says=["in aten::clone"], stake=3999)
        self.quiet("tensor_copies", copying("aten::addmm"))

    def test_attention_on_the_math_path_counts_its_gradients(self):
        def attending(kernel):
            forward = [k.op("aten::scaled_dot_product_attention", 0, 3000), k.op(kernel, 0, 3000)]
            backward = [k.op("BmmBackward0", 7000, 3000), k.op("aten::bmm", 7000, 3000)]
            return steps([*forward, k.op("aten::bmm", 0, 3000), mm(3000, 7000), *backward])

        math = attending("aten::_scaled_dot_product_attention_math")
        self.fires("math_attention", math, says=["60%", "a third"], stake=4000)
        self.quiet("math_attention", attending("aten::_scaled_dot_product_flash_attention"))

    def test_attention_by_hand(self):
        def ops(*names):
            body = []
            for n, name in enumerate(names):
                inner = [k.op("aten::bmm", 2000 * n, 1999)] * (name != "aten::softmax")
                body += [k.op(name, 2000 * n, 2000), *inner]
            return steps(body + [mm(6000, STEP)])

        by_hand = ops("aten::matmul", "aten::softmax", "aten::matmul")
        self.fires("math_attention", by_hand, says=["scaled_dot_product_attention"], stake=4000)
        self.quiet("math_attention", ops("aten::linear", "aten::softmax", "aten::matmul"))


class Verdict(advice.Case):
    def test_a_host_that_barely_keeps_a_device_busy_shares_the_blame(self):
        for length, start in (90, "The host and the device both limit"), (40, "The host limits"):
            body = sum((advice.launch("aten::relu", at, length) for at in range(0, STEP, 100)), [])
            self.write("t.json", steps(body, body, body))
            self.assertTrue(self.json("advise", "t.json")["verdict"].startswith(start))

    def test_of_a_job_it_names_the_rank_that_it_quotes(self):
        for rank in 0, 1:
            self.write(f"job/{rank}.json", steps(advice.busy(0, 100), rank=rank))
        self.assertRegex(self.json("advise", "job")["verdict"], r"\(Measured on rank [01]\.\)$")


if __name__ == "__main__":
    harness.main()
