"""Several recordings, read side by side, make one profile."""

import json

from fixtures import kineto
from harness import ROOT, Case, main

ALL = "--select=micros,run_count,bytes,float_ops,occurrence,device"


class Merge(Case):
    def write_ranks(self, count):
        """Ranks with their own step counts and one op each of their own; the first is largest."""
        for rank in range(count):
            events = kineto.training(3 if rank else 200) + [kineto.op(f"own{rank}", 85, 1 + rank)]
            self.write(f"job/r{rank}.json", kineto.trace(events, rank))

    def with_threads(self, *args, status=0):
        runs = []
        for self.env["OPSCOPE_THREADS"] in "1", "2", "7":
            done = self.opscope(*args, status=status)
            runs.append((done.stdout, done.stderr))
        self.assertEqual(runs, [runs[0]] * 3)
        return runs[0]

    def test_a_rank_has_the_figures_of_its_file(self):
        self.write_ranks(3)
        for view in "scope", "code", "op":
            for rank in range(3):
                alone = self.rows(view, f"job/r{rank}.json", ALL)
                self.assertEqual(self.rows(view, "job", f"--rank={rank}", ALL), alone)

    def test_ranks_add_up(self):
        self.write_ranks(3)
        rows = self.rows("op", "job", "--step=2", ALL)
        self.assertEqual(rows["aten::addmm"]["accelerator_micros"], 3 * 25)
        self.assertEqual(rows["aten::addmm"]["occurrence"], 3)
        self.assertNotIn("own1", rows)
        self.assertEqual(self.rows("op", "job", "--step=1", ALL)["own1"]["occurrence"], 1)

    def test_launches_keep_their_kernels(self):
        self.write_ranks(3)
        self.opscope("job", "--rank=2", "--step=all", "--output=timeline:outfile=out.json")
        self.assertEqual(
            self.rows("op", "out.json", "--step=all")["aten::addmm"]["accelerator_micros"], 3 * 25
        )

    def test_any_number_of_threads_gives_one_result(self):
        self.write_ranks(9)
        self.write("job/r5.json", json.dumps(kineto.trace(kineto.training(), 5))[:-200])
        self.write("job/r3.json", kineto.trace([], 3))
        for view in "scope", "code", "op", "advise":
            out, warnings = self.with_threads(view, "job")
            self.assertLess(warnings.index("r3.json"), warnings.index("r5.json"))
        self.assertIn(ROOT, self.with_threads("job", "--output=csv")[0])

    def test_a_file_that_is_passed_over_is_no_rank(self):
        self.write_ranks(2)
        wanted = self.opscope("op", "job").stdout
        self.write("job/r2.json", kineto.trace([], 2))
        self.assertEqual(self.opscope("op", "job").stdout, wanted)

    def test_the_first_bad_file_is_the_one_named(self):
        self.write_ranks(6)
        for rank in 2, 4:
            self.write(f"job/r{rank}.json", kineto.trace([], rank))
        _, message = self.with_threads(*(f"job/r{rank}.json" for rank in range(6)), status=1)
        self.assertIn("r2.json: nothing was recorded", message)
        self.assertNotIn("r4.json", message)


if __name__ == "__main__":
    main()
