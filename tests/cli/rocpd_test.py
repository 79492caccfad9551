"""rocprofv3's databases."""

from fixtures.vendors import Rocpd, perfetto_rocm, rocpd_training
from harness import ROOT, Case, main


class Databases(Case):
    def ops(self, database, *options):
        path = self.write("1_results.db", database.bytes())
        return self.rows("op", path, "--step=all", "--select=micros,accessed_bytes", *options)

    def info(self, database):
        return self.json("info", self.write("1_results.db", database.bytes()))

    def test_a_training_run(self):
        info, rows = self.info(rocpd_training()), self.ops(rocpd_training())
        self.assertEqual((info["format"], info["events"]), ("rocpd", 12))
        self.assertEqual([(s["step"], s["micros"]) for s in info["steps"]], [(0, 400), (1, 400)])
        self.assertEqual([device["name"] for device in info["devices"]], ["cpu", "gpu:1"])
        self.assertEqual(rows["aten::mm"]["accelerator_micros"], 400)
        self.assertEqual(rows["Memcpy DtoH"]["accelerator_micros"], 80)
        self.assertEqual(rows["Memcpy DtoH"]["accessed_bytes"], 128)
        text = self.opscope("info", "1_results.db").stdout
        self.assertIn("MI300X", text)
        self.assertNotIn("hunter2", text)

    def test_the_category_decides_what_a_region_is(self):
        x = Rocpd().process("", 1).region("MARKER_CONTROL_API", "roctxProfilerPause", 0, 1)
        x.region("MARKER_CORE_API", "own name", 2, 3, message="ignored")
        x.range('a "quoted" é', 4, 5).region("RCCL_API", "ncclAllReduce", 6, 7)
        self.assertEqual(set(self.ops(x)), {ROOT, "own name", 'a "quoted" é', "ncclAllReduce"})

    def test_a_range_is_outside_a_call_with_its_times(self):
        x = Rocpd().process("", 1).call("hipLaunchKernel", 0, 2, 1).range("aten::relu", 0, 2)
        self.assertEqual(self.ops(x.kernel("k", 5, 9, 1))["aten::relu"]["accelerator_micros"], 4)

    def test_a_copy_is_on_its_gpu(self):
        x = Rocpd().process("", 1).copy("DEVICE_TO_DEVICE", 0, 5, 0, 3, 2)
        info = self.info(x.copy("HOST_TO_HOST", 0, 9, 0, 0, 1))
        self.assertEqual([(d["name"], d["busy_micros"]) for d in info["devices"]], [("gpu:0", 5)])
        self.assertEqual(info["warnings"], [])
        self.assertIn("--runtime-trace", " ".join(info["lacks"]))

    def test_a_merged_file_has_a_rank_for_each_suffix_in_order_of_pid(self):
        x = Rocpd()
        for suffix, pid, name in ("_a", 900, "aten::late"), ("_b", 30, "aten::early"):
            x.process(suffix, pid).range(name, 0, 9).call("hipLaunchKernel", 1, 2, 1)
            x.kernel("k", 10, 10 + pid, 1)
        self.assertEqual(self.ops(x, "--rank=0")["aten::early"]["accelerator_micros"], 30)
        self.assertEqual(self.ops(x, "--rank=1")["aten::late"]["accelerator_micros"], 900)

    def test_events_may_come_in_any_order(self):
        x = rocpd_training()
        x.tables["rocpd_event_0a_1b"].reverse()
        self.assertEqual(self.ops(x), self.ops(rocpd_training()))

    def test_dangling_ids_are_skipped(self):
        x = Rocpd().process("", 1).kernel("good", 0, 1, 0)
        for cell in "kernel_id", "agent_id", "event_id":
            x.kernel("bad", 2, 3, 0, **{cell: 99})
        for cell in "tid", "name_id", "event_id":
            x.region("HSA_CORE_API", "bad", 4, 5, **{cell: 99})
        self.assertEqual(set(self.ops(x)), {ROOT, "good"})
        self.assertRegex(self.info(x)["warnings"][0], "skipped .*: 6$")

    def test_another_schema_is_named(self):
        x = Rocpd().process("_a", 1, version="4.0.0").call("hipMalloc", 0, 1, 1)
        path = self.write("x.db", x.bytes("ALTER TABLE rocpd_region_a RENAME start TO start_id"))
        self.assertRegex(self.refused("info", path), "no column start; this is rocpd schema 4.0.0")

    def test_a_run_in_two_forms_loads_once(self):
        self.write("run/1_results.db", rocpd_training().bytes())
        self.write("run/1_results.pftrace", perfetto_rocm())
        info = self.json("info", "run")
        self.assertEqual((info["format"], info["events"]), ("rocpd", 12))


if __name__ == "__main__":
    main()
