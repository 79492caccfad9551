"""opscope.explore on a finished PyTorch profile."""

import contextlib
import io
import json
import unittest

import opscope
import torch


class Explore(unittest.TestCase):
    def test_a_finished_profile(self):
        model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU())
        with torch.profiler.profile() as profile:
            for _ in range(3):
                model(torch.ones(256, 256))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            opscope.explore(profile, "op", "--output=json", "--select=micros,run_count")
        rows = {row["name"]: row for row in json.loads(printed.getvalue())["root"]["children"]}
        self.assertIn("aten::addmm", [row["name"] for row in opscope.rows(profile)])
        (theirs,) = (row for row in profile.key_averages() if row.key == "aten::addmm")
        self.assertEqual(rows["aten::addmm"]["run_count"], 3)
        self.assertAlmostEqual(rows["aten::addmm"]["micros"], theirs.self_cpu_time_total, delta=0.1)


if __name__ == "__main__":
    unittest.main()
