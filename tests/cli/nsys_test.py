"""Nsight Systems' exports and reports, and how any database is opened."""

import gzip
import os

from fixtures.vendors import ACTIVITY, Database, Nsys, nsys_training
from harness import ROOT, Case, main

REPORT = b"NVIDIA Tegra Profiler Report 2025@1"
ALL = "--step=all", "--max_depth=100", "--select=micros,run_count,float_ops,accessed_bytes"


class Export(Case):
    def save(self, export, script=""):
        return self.write("run.sqlite", export.bytes(script))

    def ops(self, export, *options):
        return self.rows("op", self.save(export), *ALL, *options)

    def info(self, export):
        return self.json("info", self.save(export))

    def steps(self, export):
        return [(step["step"], step["micros"]) for step in self.info(export)["steps"]]


class Events(Export):
    def test_a_training_run(self):
        info = self.info(nsys_training())
        self.assertEqual((info["format"], info["events"]), ("nsys", 42))
        busy = {device["name"]: device["busy_micros"] for device in info["devices"]}
        self.assertEqual(busy, {"cpu": 3 * (20 + 29 + 5 + 2 + 785), "gpu:0": 3 * 600})
        rows = self.ops(nsys_training())
        self.assertEqual(rows["aten::mm"]["accelerator_micros"], 600)
        self.assertEqual(rows["aten::mm"]["float_ops"], 3 * 2 * 8 * 16 * 4)
        self.assertEqual(rows["cudaLaunchKernel"]["run_count"], 9)
        self.assertEqual(rows["Memcpy HtoD (Pinned -> Device)"]["accessed_bytes"], 3 * 64)
        self.assertEqual(rows[ROOT]["total_accelerator_micros"], 3 * 610)
        self.assertNotIn("Stream Sync", rows)

    def test_a_backward_op_goes_under_its_forward_op(self):
        rows = self.rows("scope", self.save(nsys_training()), *ALL)
        path = "(gradients)/forward/autograd::engine::evaluate_function: MmBackward0/MmBackward0"
        self.assertEqual(rows[path]["accelerator_micros"], 300)

    def test_a_name_is_cut_only_at_pytorchs_parts(self):
        x = Nsys().range("load a, b, sequel = 1", 0, 10).launch("one", 1, 20, 25)
        x.range("my_op, with commas, input_op_ids = [(0,-1)]", 30, 40).launch("two", 31, 50, 57)
        x.range(None, 60, 70, textId=x.string("registered, op_id = 4")).launch("three", 61, 80, 83)
        rows = self.ops(x)
        self.assertEqual(rows["load a, b, sequel = 1"]["accelerator_micros"], 0)
        self.assertEqual(rows["one"]["accelerator_micros"], 5)
        self.assertEqual(rows["my_op, with commas"]["accelerator_micros"], 7)
        self.assertEqual(rows["registered"]["accelerator_micros"], 3)

    def test_calls_copies_and_graphs_get_their_names(self):
        x = Nsys()
        x.call("cuGetProcAddress_v2", -9, -8)
        x.work("GRAPH_TRACE", 5, 9, x.call("cudaGraphLaunch_v10000", 0, 1), graphId=4)
        x.work("MEMCPY", 10, 11, None, copyKind=12, bytes=1).work("MEMSET", 12, 13, 0, bytes=8)
        x.work("MEMCPY", 14, 15, None, copyKind=99, bytes=1)
        names = {"cuGetProcAddress_v2", "cudaGraphLaunch", "CUDA graph 4", "Memset (Unknown)", ROOT}
        copies = {f"Memcpy {way} (Unknown -> Unknown)" for way in ("DtoH", "Unknown")}
        self.assertEqual(set(self.ops(x)), names | copies)
        self.assertIn("--cuda-graph-trace=node", " ".join(self.info(x)["lacks"]))

    def test_a_range_is_outside_a_call_with_its_times(self):
        x = Nsys().launch("k", 0, 5, 9).range("aten::relu", 0, 2)
        self.assertEqual(self.ops(x)["aten::relu"]["accelerator_micros"], 4)

    def test_only_closed_ranges_of_one_thread_count(self):
        x = Nsys().range("open", 0, None).range("mark", 1, None, eventType=34)
        x.range("same", 2, 4, eventType=60, endGlobalTid=x.thread(1))
        x.range("handed over", 5, 9, eventType=60, endGlobalTid=x.thread(2))
        self.assertEqual(set(self.ops(x)), {ROOT, "same"})
        self.assertEqual(self.info(x)["warnings"], [])

    def test_broken_rows_are_skipped_with_one_warning(self):
        x = Nsys().launch("good", 0, 5, 9).launch("dangling", 10, 15, 19, demangledName=999)
        x.kernel("text", 20, 21, 0, deviceId="zero").kernel("null", None, 30, 0)
        x.range(None, 40, 41)
        self.assertEqual(set(self.ops(x)), {ROOT, "good", "cudaLaunchKernel"})
        (warning,) = self.info(x)["warnings"]
        self.assertRegex(warning, "skipped .*: 4$")

    def test_the_highest_version_of_a_table_is_read(self):
        x = Nsys().kernel("old", 0, 1, 0)
        for version, name in ("_V2", "older"), ("_V10", "newest"), ("_VIEW", "other"):
            x.work("KERNEL" + version, 0, 1, 0, demangledName=x.string(name))
        self.assertEqual(set(self.ops(x)), {ROOT, "newest"})

    def test_threads_and_gpus_are_named_and_output_is_not_shown(self):
        path = self.save(nsys_training())
        self.assertIn("NVIDIA H100", self.opscope("info", path).stdout)
        timeline = self.opscope("op", path, "--output=timeline").stdout
        self.assertIn("thread 1 (python)", timeline)
        self.assertNotIn("printed", timeline)

    def test_an_exported_timeline_reads_back(self):
        path = self.save(nsys_training())
        self.opscope("op", path, "--step=all", "--output=timeline:outfile=t.json")
        times = [
            {name: row["micros"] for name, row in self.rows("op", p, "--step=all").items()}
            for p in (path, "t.json")
        ]
        self.assertEqual(times[0]["aten::mm"], times[1]["aten::mm"])

    def test_the_advisor_asks_for_what_this_profiler_can_record(self):
        said = self.opscope("advise", self.save(nsys_training(2)), "--not_checked").stdout
        self.assertIn("range named 'step N'", said)
        self.assertNotRegex(said, "with_stack|profile_memory|TensorFlow")

    def test_empty_views_say_what_to_record(self):
        for view in "code", "graph":
            self.assertIn("record with", self.opscope(view, self.save(nsys_training())).stderr)


class Steps(Export):
    def test_profiler_steps_come_first(self):
        x = Nsys().range("ProfilerStep#7, op_id = 1", 0, 5)
        x.range("step 1", 10, 50).range("step 2", 50, 90)
        self.assertEqual(self.steps(x), [(7, 5)])
        self.assertEqual(self.info(x)["warnings"], [])

    def test_the_family_with_two_numbers_and_most_time_wins(self):
        x = Nsys().range("Epoch 1 of batch 32", 0, 900).range("iter:1", 0, 5).range("iter:2", 5, 9)
        x.range("Run 9 Iteration #4", 10, 40).range("Run 9 Iteration #5", 40, 90)
        self.assertEqual(self.steps(x), [(4, 30), (5, 50)])
        self.assertIn("'Run * Iteration #*'", self.info(x)["warnings"][0])
        self.assertEqual(self.ops(x)["Run * Iteration #*"]["run_count"], 2)

    def test_plain_names_count_from_zero_across_threads(self):
        x = Nsys().range("train_step", 50, 70, tid=1).range("train_step", 0, 30, tid=2)
        self.assertEqual(self.steps(x), [(0, 30), (1, 20)])

    def test_a_marker_may_end_on_another_thread(self):
        x = Nsys().launch("k", 1, 5, 9)
        for step in 1, 2:
            ends = dict(eventType=60, endGlobalTid=x.thread(2))
            x.range(f"step {step}", 20 * step - 20, 20 * step, **ends)
        self.assertEqual(self.steps(x), [(1, 20), (2, 20)])
        self.assertEqual(self.ops(x, "--step=1")["k"]["accelerator_micros"], 4)

    def test_none_brings_a_suggestion(self):
        self.assertIn("'step N'", " ".join(self.info(Nsys().launch("k", 1, 5, 9))["lacks"]))


class Ranks(Export):
    def test_correlations_are_each_processes_own(self):
        x = Nsys()
        for x.pid, x.gpu, name, length in (9, 1, "aten::b", 7), (3, 0, "aten::a", 5):
            x.range(name, 0, 10).launch("k", 1, 20, 20 + length)
        x.pid = 1
        x.range("loader", 0, 3)
        devices = [device["name"] for device in self.info(x)["devices"]]
        self.assertEqual(devices, ["rank0/cpu", "rank0/gpu:0", "rank1/cpu", "rank1/gpu:1"])
        first, second = self.ops(x, "--rank=0"), self.ops(x, "--rank=1")
        self.assertEqual(first["aten::a"]["accelerator_micros"], 5)
        self.assertEqual(second["aten::b"]["accelerator_micros"], 7)
        self.assertEqual(("loader" in first, "loader" in second), (True, False))

    def test_a_rank_without_markers_borrows_them(self):
        x = Nsys().launch("early", 501, 505, 509).launch("late", 521, 525, 527)
        x.pid += 1
        x.range("step 1", 500, 520).range("step 2", 520, 540).launch("own", 0, 1, 2)
        rows = self.ops(x, "--rank=0", "--step=2")
        self.assertEqual(set(rows), {ROOT, "late", "cudaLaunchKernel"})

    def test_a_summary_holds_each_rank_and_reopens_the_file_for_events(self):
        path = self.save(nsys_training(ranks=3))
        self.opscope("summarize", path, "--output=s.opscope")
        for options in [], ["--rank=2"], ["--what_if=gemm=0.5"], ["--what_if=gemm=0", "--rank=1"]:
            select = "--select=critical_micros,micros,wait_micros", *options
            self.assertEqual(self.rows("op", "s.opscope", *select), self.rows("op", path, *select))

    def test_collectives_say_who_waits(self):
        path, select = self.save(nsys_training(ranks=2)), "--select=wait_micros"
        roots = [self.rows("op", path, select, f"--rank={rank}")[ROOT] for rank in (0, 1)]
        self.assertEqual([root["total_wait_micros"] for root in roots], [100, 0])

    def test_files_of_several_ranks_open_together(self):
        other = self.write("other.sqlite", nsys_training(ranks=3).bytes())
        info = self.json("info", self.save(nsys_training(ranks=2)), other)
        self.assertEqual((info["events"], len(info["devices"])), (5 * 42, 10))

    def test_the_number_of_threads_changes_nothing(self):
        path, results = self.save(nsys_training(ranks=3)), set()
        for self.env["OPSCOPE_THREADS"] in "1", "5":
            results.add(self.opscope("scope", path, *ALL, "--output=csv").stdout)
        self.assertEqual(len(results), 1)


class Critical(Export):
    def critical(self, export, *options):
        rows = self.rows("op", self.save(export), "--select=critical_micros", *options)
        return {name: row["critical_micros"] for name, row in rows.items()}

    def two_kernels(self, gpus, streams):
        """The one that is not waited for ends nearer to the return of the call that waits."""
        x = Nsys().range("work", 0, 1100)
        x.gpu = gpus[1]
        x.launch("beside", 0, 5, 1004, stream=streams[1])
        x.gpu = gpus[0]
        return x.launch("awaited", 3, 8, 1000, stream=streams[0])

    def test_a_record_says_which_stream_a_call_waited_for(self):
        x = self.two_kernels((0, 0), (7, 8)).sync("cudaStreamSynchronize", 10, 1005, 3, stream=7)
        critical = self.critical(x)
        self.assertGreaterEqual(critical["awaited"], 992)
        self.assertEqual(critical.get("beside", 0), 0)

    def test_a_record_says_which_gpu_a_call_waited_for_even_without_its_type(self):
        for kind in 4, 0:
            x = self.two_kernels((1, 0), (7, 7)).sync("cudaDeviceSynchronize", 10, 1005, kind)
            critical = self.critical(x)
            self.assertGreaterEqual(critical["awaited"], 992)
            self.assertEqual(critical.get("beside", 0), 0)

    def test_markers_on_a_thread_of_their_own_hide_no_work(self):
        x = Nsys().range("step 1", 0, 50, tid=2).range("step 2", 50, 100, tid=2)
        self.assertEqual(self.critical(x.range("aten::mm", 10, 40), "--step=1")["aten::mm"], 30)


class Opening(Export):
    def listing(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def test_gzip_pipes_and_odd_names_leave_nothing_behind(self):
        content = nsys_training().bytes("PRAGMA journal_mode=WAL")
        (self.folder / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.folder / "tmp")
        names = [self.write("a?mode=rwc#%41 .db", content), self.write("z", gzip.compress(content))]
        before = self.listing()
        for name in *names, "-":
            self.assertEqual(self.json("info", name, stdin=content)["events"], 42)
        self.assertEqual(self.listing(), before)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        self.env["TMPDIR"] = str(self.folder / "absent")
        self.assertIn("set TMPDIR", self.refused("info", "z"))

    def test_a_journal_is_warned_of(self):
        self.write("run.sqlite-wal", "pending")
        self.assertIn("journal", " ".join(self.info(nsys_training())["warnings"]))

    def test_what_would_run_is_refused(self):
        kernels = ACTIVITY + "KERNEL"
        away = f"ALTER TABLE {kernels} RENAME TO t;"
        for script, message in (
            (f"{away} CREATE VIEW {kernels} AS SELECT * FROM t", "is a view"),
            (f"{away} CREATE VIRTUAL TABLE {kernels} USING fts4(start)", "virtual table"),
            (f"{away} CREATE TABLE {kernels} (a, start AS (a + 1))", "generated column"),
            (f"ALTER TABLE {kernels} RENAME streamId TO other", "has no column streamId"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.refused("info", self.save(nsys_training(), script)))

    def test_cut_empty_and_foreign_databases_are_refused(self):
        whole = nsys_training().bytes()
        for content, message in (
            (whole[:-512], "cut short"),
            (whole[:200], "cut short"),
            (gzip.compress(whole)[:-30], "cut short"),
            (Nsys().bytes(), "nothing was recorded"),
            (Database().add("runs", id=1).bytes(), "neither an export"),
            (Database().add("rocpd_api", id=1).bytes(), ".rpd file"),
        ):
            with self.subTest(message):
                self.assertIn(message, self.refused("info", self.write("x", content)))

    def test_a_folder_opens_its_export_and_no_other_database(self):
        x = Database().add("filler", text="x" * 100_000)
        x.tables.update(nsys_training().tables)
        for i in range(9):  # so that the schema moves beyond the start of the file
            x.add(f"long_{i}_" + "n" * 200, id=1)
        late = "ALTER TABLE StringIds RENAME TO s; CREATE TABLE StringIds AS SELECT * FROM s"
        self.write("logs/run.sqlite", x.bytes(late))
        self.write("logs/mlflow.db", Database().add("runs", id=1).bytes())
        info = self.json("info", "logs")
        self.assertEqual((info["events"], len(info["warnings"])), (42, 1))


class Reports(Export):
    def setUp(self):
        super().setUp()
        self.write("logs/a b.nsys-rep", REPORT)
        self.env["PATH"] = str(self.folder / "bin")

    def install_nsys(self, script):
        path = self.write("bin/nsys", f"#!/bin/sh\nPATH={os.defpath}\n{script}")
        (self.folder / path).chmod(0o755)

    def test_without_nsys_the_command_is_given(self):
        command = "nsys export --type=sqlite --force-overwrite=true --output='logs/a b.sqlite'"
        for path in "logs", "logs/a b.nsys-rep":
            self.assertIn(f"{command} 'logs/a b.nsys-rep'\n", self.refused("info", path))

    def test_nsys_exports_to_a_temporary_folder(self):
        self.save(nsys_training())
        self.install_nsys('echo progress; printf "%s\\n" "$@" >said; cp run.sqlite "${4#*=}"')
        info = self.json("info", "logs")
        self.assertEqual(info["events"], 42)
        self.assertIn("ran nsys export", info["warnings"][0])
        *options, output, report = (self.folder / "said").read_text().splitlines()
        self.assertEqual(options, ["export", "--type=sqlite", "--force-overwrite=true"])
        self.assertEqual(report, str(self.folder.resolve() / "logs/a b.nsys-rep"))
        self.assertFalse(os.path.exists(os.path.dirname(output.removeprefix("--output="))))
        self.assertEqual(os.listdir(self.folder / "logs"), ["a b.nsys-rep"])

    def test_a_failure_of_nsys_is_passed_on(self):
        self.install_nsys("echo one; echo it is too new >&2; exit 1")
        self.assertRegex(self.refused("info", "logs"), "failed: it is too new; .*nsys export")

    def test_an_export_beside_it_serves_unless_it_is_older(self):
        self.install_nsys("touch ran; exit 1")
        export = self.folder / self.write("logs/a b.sqlite", nsys_training().bytes())
        for paths in ["logs/a b.nsys-rep"], ["logs"], ["logs/a b.nsys-rep", "logs/a b.sqlite"]:
            self.assertEqual(self.json("info", *paths)["events"], 42)
        os.utime(export, (0, 0))
        self.assertIn("no export as new", self.opscope("op", "logs").stderr)
        self.assertFalse((self.folder / "ran").exists())
        self.assertIn("nsys export failed", self.refused("info", "logs/a b.nsys-rep"))


if __name__ == "__main__":
    main()
