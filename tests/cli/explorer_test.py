"""What the explorer's keys, clicks and commands do."""

import csv
import json
import re
import shlex

from driver import BACKSPACE, DOWN, ENTER, ESCAPE, TAB, ScreenCase, click, find
from fixtures import grpc_stand_in, kineto, tf_checkpoint, tf_files
from harness import ROOT, SOURCE, main

# These tests are about keys, so they rank by plain time; critical_test.py has the usual columns.
COLUMNS = "--select=micros,accelerator_micros,run_count,bytes,params,float_ops"
MODEL, TRACE, DEMO = ["model", COLUMNS], ["trace.json"], ["--demo=tfprof", COLUMNS]
FAULT = "block_2/mlp/gate/sort/TopKV2"


class ExplorerCase(ScreenCase):
    def setUp(self):
        super().setUp()
        tf_files.write_model(self)
        self.write("trace.json", kineto.trace(kineto.training()))


class Tree(ExplorerCase):
    def test_opens_on_the_end_of_the_hot_path(self):
        self.assertEqual(self.cursor(DEMO), FAULT)
        self.assertEqual(self.cursor(DEMO, "2"), "train.py:32:sparse_gate")

    def test_left_folds_then_climbs_and_right_undoes_it(self):
        self.assertEqual(self.cursor(DEMO, "hhh"), "block_2/mlp/gate")
        self.assertNotIn("TopKV2  ", self.screen(DEMO, "hh"))
        self.assertEqual(self.cursor(DEMO, "hhll"), FAULT)
        self.assertEqual(self.cursor(DEMO, "C"), "block_2")
        self.assertEqual(self.cursor(DEMO, "CH"), FAULT)

    def test_zoom_rescales_and_comes_back_to_its_row(self):
        zoomed, back = self.screens(DEMO, ["kk", ENTER], ["j", BACKSPACE])
        self.assertIn("all › block_2 › mlp › gate", zoomed)
        self.assertRegex(zoomed, r"▾ gate +33\.8 ms +100\.0")
        self.assertRegex(back, r"▾ gate +33\.8 ms +40\.7")
        self.assertEqual(self.cursor(DEMO, "kk", ENTER, "j", BACKSPACE), "block_2/mlp/gate")

    def test_each_view_keeps_its_cursor(self):
        self.assertEqual(self.cursor(DEMO, "k4jj1"), "block_2/mlp/gate/sort")

    def test_search_goes_through_folds_and_round(self):
        self.assertEqual(self.cursor(MODEL, "gC/matmul", ENTER), "fc/MatMul")
        self.assertEqual(self.cursor(MODEL, "gC/matmul", ENTER, "N"), tf_files.GRADIENT)
        self.assertEqual(self.cursor(MODEL, "gC/fc/w", ENTER), "fc/w")
        self.assertIn("no match", self.screen(MODEL, "/MATMUL"))
        self.assertIn("no match for 'loss' in this zoom", self.screen(MODEL, ENTER, "/loss", ENTER))
        self.assertEqual(self.screen(MODEL, "gC/_grad", ESCAPE), self.screen(MODEL, "gC"))

    def test_sort_and_reverse(self):
        self.assertEqual(self.cursor(MODEL, "gj"), "fc")
        self.assertEqual(self.cursor(MODEL, "Sgj"), "split")
        self.assertIn("▼accel", self.screen(MODEL, "s"))

    def test_columns_that_are_asked_for_show_at_80(self):
        for select, heading in ("micros,bytes", "bytes"), ("micros,device", "device"):
            screen = self.screen(DEMO, f":set select {select}", ENTER)
            self.assertIn(heading, screen.splitlines()[2])

    def test_the_heading_says_what_rows_unfold_into(self):
        inputs, consumers, kernels = self.screens(MODEL, "3", "I", "4uu")
        self.assertIn("name › inputs (I)", inputs)
        self.assertIn("name › consumers (I)", consumers)
        self.assertIn("name › kernels (u)", kernels)

    def test_steps(self):
        first, second, mean = self.screens(MODEL, "]", "]", "=")
        self.assertRegex(first, r"(?s)step 0 .*MatMul +3\.10 ms")
        self.assertRegex(second, r"(?s)step 1 .*MatMul +4\.10 ms")
        self.assertRegex(mean, r"(?s)mean of 2 steps.*MatMul +3\.60 ms")

    def test_steps_view_starts_on_the_outlier_and_enter_picks_it(self):
        self.assertRegex(self.screen(DEMO, "5", ENTER), r"(?s)\[1 Scope\].*step 5 · 116 ms wall")

    def test_steps_view_starts_on_the_chosen_step(self):
        self.assertIn("step 2 · ", self.screen(DEMO, "]]5", ENTER))
        self.assertIn("step 3 · ", self.screen(DEMO, "51:set step 3", ENTER, "5", ENTER))

    def test_enter_on_a_rank_picks_the_rank_too(self):
        for rank in 0, 1:
            self.write(f"ranks/{rank}.json", kineto.trace(kineto.training(), rank))
        self.assertIn("rank1", self.screen(["ranks"], "5G", ENTER).splitlines()[1])

    def test_next_view_follows_one_op(self):
        names = [self.cursor(DEMO, "v" * n) for n in range(1, 6)]
        self.assertEqual(names, ["train.py:32:sparse_gate", FAULT, FAULT, FAULT, FAULT])
        self.assertIn("[6 Timeline]", self.screen(DEMO, "vvvv"))

    def test_a_reference_jumps_to_its_row(self):
        there = self.screen(MODEL, "3gE")
        x, y = find(there, "↪ fc/w")
        before, after = self.screens(MODEL, ["3gE", click(x + 4, y)], ENTER)
        self.assertNotEqual(before.splitlines()[-1], after.splitlines()[-1])
        self.assertEqual(self.cursor(MODEL, "3gE", click(x + 4, y), ENTER), "fc/w")

    def test_flip_lists_consumers(self):
        self.assertEqual(self.cursor(MODEL, "3gj"), tf_files.GRADIENT)
        self.assertEqual(self.cursor(MODEL, "3Igj"), "fc/w")

    def test_library_frames_fold(self):
        folded, unfolded = self.screens(DEMO, "2E", "LE", size="200 60")
        self.assertNotIn("sort_ops.py", folded)
        self.assertIn("sort_ops.py", unfolded)

    def test_op_types_unfold_three_ways(self):
        kernels, nodes, shapes = self.screens(TRACE, "4gE", "ugE", "ugE")
        self.assertIn("gemm_grad", kernels)
        self.assertIn("Linear_0/aten::linear", nodes)
        self.assertIn("1:4x16", shapes)

    def test_a_view_without_data_says_what_to_record(self):
        self.write("bare.json", kineto.trace([kineto.op("aten::mm", 0, 5)]))
        self.assertIn("with_stack=True", self.screen(["bare.json"], "2"))

    def test_a_shortened_frame_keeps_its_line(self):
        frame = kineto.frame("a_module_with_a_name_far_too_long_for_the_screen.py(1234): fit", 0, 9)
        self.write("long.json", kineto.trace([frame, kineto.op("aten::mm", 1, 5)]))
        self.assertRegex(self.screen(["long.json"], "2"), r"a_module_with\w+…:1234:fit ")

    def test_names_stay_text(self):
        self.write("odd.json", kineto.trace([kineto.op("a\x1b[2J\n模型%s", 0, 5)]))
        self.assertIn(r"a\x1b[2J\x0a模型%s", self.screen(["odd.json"], "i"))
        self.env["LC_ALL"] = "C"
        self.assertTrue(self.screen(["odd.json"], "oia6").isascii())

    def test_paging_passes_over_no_row(self):
        ops = [kineto.op(f"op{i:02}", 100 * i, 99 - i) for i in range(90)]
        args = [self.write("long.json", kineto.trace(ops))]
        pages = self.screens(args, ["4", "g"], r"\e[6~", r"\e[6~")
        seen = sorted({int(i) for page in pages for i in re.findall(r"op(\d\d) ", page)})
        self.assertGreater(len(seen), 40)
        self.assertEqual(seen, list(range(len(seen))))


class Sidebar(ExplorerCase):
    def test_each_keystroke_filters_and_ancestors_stay(self):
        one, two = self.screens(MODEL, "fl", "o")
        self.assertRegex(one, r"(?s)▾ fc .*MatMul.*loss")
        self.assertNotIn("MatMul  ", two)
        self.assertIn("hidden by show", two)

    def test_a_half_typed_pattern_keeps_the_last_result(self):
        good, bad = self.screens(MODEL, "floss", "(")
        self.assertEqual(good.splitlines()[3:5], bad.splitlines()[3:5])
        self.assertIn("missing closing parenthesis", bad)

    def test_the_cursor_returns_to_its_node(self):
        self.assertEqual(self.cursor(DEMO, "fhead", BACKSPACE * 4, ESCAPE), FAULT)

    def test_numbers_take_units(self):
        screen = self.screen(MODEL, "f", DOWN * 2, "1.5ms")
        self.assertNotIn("loss  ", screen)
        self.assertIn("hidden by min_micros", screen)

    def test_check_boxes(self):
        screen = self.screen(MODEL, "ojljjjj ", size="200 40")
        self.assertIn("[x] peak_bytes", screen)
        self.assertRegex(screen.splitlines()[2], r"\bpeak\b")

    def test_accounting_is_said_in_the_header(self):
        screen = self.screen(MODEL, ":set account_type_regexes Sum", ENTER)
        self.assertIn("counting only Sum", screen)

    def test_an_unknown_step_is_refused_and_forgotten(self):
        refused, later = self.screens(MODEL, ["o", DOWN * 2, "7"], [ESCAPE, "4"])
        self.assertIn("there is no step 7", refused)
        self.assertIn("mean of 2 steps", later)


class Panes(ExplorerCase):
    def test_enter_on_a_finding_goes_there(self):
        self.assertIn("TopKV2", self.cursor(DEMO, "Ga", ENTER))
        self.assertIn("step 5 vs", self.screen(DEMO, "aj", ENTER))

    def test_advice_has_a_verdict_and_folds_what_was_not_checked(self):
        folded, opened = self.screens(DEMO, ["aG"], [ENTER, "G"])
        self.assertIn("Compute on the CPU limits the step", folded)
        self.assertRegex(folded, "▸ +Not checked: no accelerator work")
        self.assertNotIn("slow_kernels", folded)
        self.assertIn("slow_kernels", opened)

    def test_w_on_a_finding_shows_the_predicted_step_and_then_the_recording(self):
        predicted, recorded = self.screens(["--demo"], ["aw"], ["w"])
        self.assertIn("curing data_shuffling", predicted)
        self.assertRegex(predicted, r"34\.4 ms wall \(-30\.5 ms\)")
        self.assertIn("Data shuffling", predicted)
        self.assertNotIn("curing", recorded)

    def test_details_show_source_with_times(self):
        self.write("elsewhere/src/net.py", "\ufeffone\r\ntwo\r\nthree\r\n\ty = x @ w\r\n")
        self.assertIn("not found here", self.screen(MODEL, "i"))
        screen = self.screen(MODEL + ["--source_root=elsewhere"], "i")  # with its gradient
        self.assertRegex(screen, r"5\.60 ms +4 ▶     y = x @ w\n")

    def test_details_are_exact_and_easy_to_read(self):
        screen = self.screen(DEMO, "i")
        self.assertIn("33,549 us total", screen)
        self.assertIn("32 ▶     ranked =", screen)
        self.assertRegex(self.screen(MODEL, "i", size="200 60"), r"achieved +[\d.]+ [kMGT]?FLOP/s")

    def test_a_page_or_menu_gives_way_to_other_actions(self):
        for dialog in "?c":
            for key in "5oaF]":
                self.assertEqual(self.screen(MODEL, dialog, key), self.screen(MODEL, key))

    def test_q_closes_a_pane_that_is_in_sight(self):
        self.assertNotIn("─ Details", self.screen(DEMO, "ai", ESCAPE, "q"))

    def test_a_finding_about_a_moment_is_marked_on_the_timeline(self):
        ops = [kineto.op("aten::mm", 0, 100), kineto.op("aten::relu", 900, 100)]
        self.write("pause.json", kineto.trace([kineto.step(1, 0, 1000), *ops]))
        screen = self.screen(["pause.json"], "a", ENTER, "q")
        self.assertRegex(screen, r"finding: [\d.]+ us +▂+")

    def test_timeline_opens_on_something_in_sight(self):
        steps = [kineto.annotation(f"ProfilerStep#{n}", 100 * n, 90, tid=2) for n in range(9)]
        late = [kineto.op("late", 2000 + i, 1, tid=1) for i in range(3)]
        self.write("late.json", kineto.trace(steps + late))
        self.assertIn("out of sight", self.screen(["late.json"], "6G"))
        self.assertNotIn("out of sight", self.screen(["late.json"], "6G]"))

    def test_timeline_search_leaves_no_trace_of_half_typed_text(self):
        events = [kineto.op("wide", 0, 1000), kineto.op("ax", 600, 1), kineto.op("ab", 700, 200)]
        self.write("two.json", kineto.trace(events))
        self.assertIn(" 1.00 ms of 1.00 ms", self.screen(["two.json"], "6/ab", ENTER))
        self.assertEqual(self.screen(["two.json"], "6/ax", ESCAPE), self.screen(["two.json"], "6"))
        self.assertIn(" 400 us of", self.screen(["two.json"], "6/ax", ENTER, "/ab", ENTER))

    def test_details_summarize_a_tensor(self):
        values = tf_checkpoint.floats(1, 2, 6, float("nan"))
        tf_checkpoint.Checkpoint().add("w", tf_checkpoint.FLOAT, [4], values).write(self)
        self.assertEqual(self.rows("scope", "ckpt")["w"]["shape"], 4)
        self.assertIn("min 1 · max 6 · mean 3 · 1 NaN", self.screen(["ckpt"], "i"))

    def test_the_editor_gets_a_path_that_is_no_option(self):
        name = "-x $(touch owned).py"
        self.write(name, "pass\n")
        events = [kineto.frame(f"{name}(7): f", 0, 9), kineto.op("aten::mm", 1, 5)]
        self.write("odd.json", kineto.trace(events))
        self.write("editor", 'printf "%s\\n" "$@" >arguments\n')
        self.env["EDITOR"] = "sh editor"
        self.screen(["odd.json"], "O")
        arguments = (self.folder / "arguments").read_text().splitlines()
        self.assertEqual(arguments, ["+7", str(self.folder.resolve() / name)])
        self.assertFalse((self.folder / "owned").exists())

    def test_timeline_searches_jumps_and_leads_to_the_tree(self):
        found = ["6/gemm_grad", ENTER]
        self.assertEqual(self.cursor(TRACE, *found, "J"), "cudaLaunchKernel")
        self.assertEqual(self.cursor(TRACE, *found, "JJ"), "gemm_grad")
        self.assertEqual(self.cursor(TRACE, *found, "v"), "(gradients)/Linear_0/AddmmBackward0")

    def test_timeline_zooms_to_one_kernel_and_back(self):
        whole, one, back = self.screens(TRACE, ["6/gemm_grad", ENTER], ENTER, BACKSPACE)
        self.assertIn(" 230 us of 230 us", whole)
        self.assertIn(" 38.5 us of 230 us", one)
        self.assertEqual(whole, back)

    def test_timeline_finds_a_step_in_a_later_recording_of_the_rank(self):
        for name, rank, step in ("a", 0, 1), ("b", 0, 2), ("c", 1, 1):
            events = [kineto.step(step, 0, 9), kineto.op("op_" + name, 1, 7)]
            self.write(f"{name}.json", kineto.trace(events, rank=rank))
        first, later, other = self.screens(["a.json", "b.json", "c.json"], "6]", "]", "[r")
        for screen, name in (first, "op_a"), (later, "op_b"), (other, "op_c"):
            self.assertIn("▏" + name, screen)

    def test_the_flame_graph_shares_the_cursor(self):
        self.assertEqual(self.cursor(DEMO, "FkkF"), "block_2/mlp/gate")
        self.assertEqual(self.cursor(DEMO, "Fgjl"), "gradients")

    def test_the_flame_graph_places_a_block_after_a_crowd(self):
        ops = [kineto.op(f"a{i}", i, 1) for i in range(6000)] + [kineto.op("big", 6000, 6000)]
        path = self.write("t.json", kineto.trace(ops))
        screen = self.screen([path, "--order_by=name", f"--base={path}"], "F")
        self.assertEqual(find(screen, "big")[0], 41)

    def test_the_mouse(self):
        first = self.screen(MODEL, size="120 24")
        self.assertIn("[4 Op]", self.screen(MODEL, click(*find(first, "4 Op")), size="120 24"))
        self.assertIn("▼runs", self.screen(MODEL, click(*find(first, "runs")), size="120 24"))
        self.assertIn("▸ fc", self.screen(MODEL, click(*find(first, "▾ fc"))))
        self.assertEqual(self.cursor(MODEL, click(*find(first, "loss"))), "loss")
        self.assertEqual(self.cursor(MODEL, click(9, 5, button=64)), ROOT)

    def test_the_timeline_is_searched_in_both_directions(self):
        ops = [kineto.op(name, 10 * i, 5) for i, name in enumerate(["go", "x1", "x2", "x3"])]
        search = [self.write("four.json", kineto.trace(ops))], "6", "/x1", ENTER, "/x", ENTER
        found = [self.cursor(*search, keys) for keys in ("n", "nN", "N")]
        self.assertEqual(found, ["x2", "x1", "x3"])


class Commands(ExplorerCase):
    def test_tfprof_language_completion_and_history(self):
        typed, ran, recalled = self.screens(MODEL, [":op -sel", TAB, " by", TAB], ENTER, r":\e[A")
        self.assertIn(":op -select bytes\n", typed)
        self.assertRegex(ran, r"(?s)\[4 Op\].*▼bytes")
        self.assertIn(":op -select bytes\n", recalled)
        self.assertIn("did you mean export?", self.screen(MODEL, ":exprot", ENTER))

    def test_pasted_text_is_never_run(self):
        self.assertIn("[1 Scope]", self.screen(MODEL, r"\e[200~4q\r\e[201~"))
        self.assertIn("/4q\n", self.screen(MODEL, r"/\e[200~4q\r\e[201~").replace("  no match", ""))

    def test_config_binds_sets_and_reports_bad_lines(self):
        config = "\ufeff# mine\rbind w op -order_by name\r\n  set step 1\r\nbind Foo down\r\n"
        self.write("opscope/config", config)
        first, bound, helped, messages = self.screens(MODEL, "", "w", "?", ["q:messages", ENTER])
        self.assertIn("1 warning", first)
        self.assertRegex(bound, r"(?s)\[4 Op\].*step 1 .*name▲")
        self.assertIn("w  :op -order_by name", helped)
        self.assertRegex(messages.replace("\n", " "), r"config:4:\s+unknown\s+key")

    def test_help_follows_the_bindings(self):
        screen = self.screen(MODEL, ":bind F none", ENTER, ":bind T flame", ENTER, "?")
        self.assertIn("T  Flame", screen)

    def test_themes(self):
        for theme in "dark", "light", "high-contrast", "colour-blind-safe", "mono":
            path = str(SOURCE / "themes" / theme)
            self.assertNotIn("warning", self.screen(MODEL + ["--theme=" + path]))
        self.write("mine", "hot red default\ncursor 300 default\nnope red red\n")
        messages = self.screen(MODEL + ["--theme=./mine"], ":messages", ENTER)
        self.assertRegex(messages, r"(?s)mine:2: '300' is no colour.*mine:3: unknown role")
        refusal = self.refused("model", "--theme=x", "--script=script", status=2)
        self.assertIn("there are dark, light", refusal)

    def test_a_profile_that_does_not_load_is_an_error(self):
        self.write("script", "display\n")
        self.assertIn("absent", self.refused("--script=script", "absent"))
        self.assertIn("no step 9", self.refused("--script=script", "model", "--step=9", status=2))

    def test_capture_takes_the_last_profile_as_its_base(self):
        server = grpc_stand_in.Server(grpc_stand_in.jax)
        self.addCleanup(server.close)
        screen = self.screen(TRACE, f":capture {server.address}", ENTER, "j", size="160 24")
        self.assertRegex(screen, r"(?s)mean of 3 steps vs trace\.json.*▼change")

    def test_every_pane_outlives_a_capture(self):
        server = grpc_stand_in.Server(grpc_stand_in.jax)
        self.addCleanup(server.close)
        lines = ["size 200 50", "keys 56/gemm\\riao\\e"]
        for keys in "6jn5G1Ev", "4u6+J5":
            lines += [f"rush :capture {server.address}{ENTER}{keys}", "display", f"keys {keys}"]
        first, second = self.script(lines, *TRACE)
        self.assertIn(" vs trace.json", first)
        self.assertNotIn("trace.json", second)


class Compare(ExplorerCase):
    def test_steps_side_by_side_and_swapped(self):
        keys = [":set step 1", ENTER, ":compare step 0", ENTER]
        compared, swapped = self.screens(MODEL, keys, "x")
        self.assertRegex(compared, r"step 0 +step 1 +▼change")
        self.assertRegex(compared, r"MatMul +3\.10 ms +4\.10 ms +\+1\.00 ms +\+32%")
        self.assertRegex(compared, r"loss +1\.20 ms +· +-1\.20 ms +gone")
        self.assertRegex(swapped, r"loss +· +1\.20 ms +\+1\.20 ms +new")

    def test_diff_opens_on_the_growth(self):
        more = [kineto.annotation("gate", 5, 9, tid=3), kineto.op("aten::sort", 6, 7, tid=3)]
        self.write("new.json", kineto.trace(kineto.training() + more))
        diff = ["diff", "trace.json", "new.json", "--select=micros"]
        self.assertEqual(self.cursor(diff), "gate/aten::sort")

    def test_a_base_that_does_not_load_changes_nothing(self):
        refused, later = self.screens(MODEL, [":compare absent", ENTER], "4")
        self.assertIn("absent: No such file", refused)
        self.assertIn("▼self", later)


class Export(ExplorerCase):
    def names(self, path):
        with open(self.folder / path, encoding="utf-8") as rows:
            return [row["name"] for row in csv.DictReader(rows)]

    def test_the_dialog_writes_the_zoom_and_its_folds(self):
        self.screen(DEMO, "hhk", ENTER, "ejj", ENTER, ENTER)
        names = self.names("opscope-scope.csv")
        self.assertEqual(names[:2], ["block_2/mlp/gate", "block_2/mlp/gate/sort"])
        self.assertNotIn(FAULT, names)

    def test_it_asks_before_overwriting(self):
        self.write("out", "precious")
        self.assertIn("Overwrite out?", self.screen(MODEL, ":export json out", ENTER))
        self.screen(MODEL, ":export json out", ENTER, "n")
        self.assertEqual((self.folder / "out").read_text(), "precious")
        self.screen(MODEL, ":export json out", ENTER, "y")
        self.assertEqual(json.loads((self.folder / "out").read_text())["view"], "scope")

    def test_a_name_may_be_quoted(self):
        self.screen(MODEL, ':export csv "a b.csv"', ENTER)
        self.assertEqual(self.names("a b.csv")[0], ROOT)

    def test_an_input_is_never_overwritten(self):
        self.assertIn("is an input", self.screen(TRACE, ":export csv trace.json", ENTER, "y"))
        self.assertEqual(self.json("info", "trace.json")["format"], "kineto")

    def test_command_prints_the_same_rows(self):
        keys = ["2]Sfnet", ESCAPE, "gE:export csv rows.csv", ENTER, ":command", ENTER]
        screen = self.screen(MODEL, *keys, size="400 24")
        self.assertIn("copied this page", self.screen(MODEL, ":command", ENTER, "y"))
        words = shlex.split(re.search(r"^ opscope (code .*)", screen, re.M)[1])
        self.assertEqual([row["name"] for row in self.table(*words)], self.names("rows.csv"))


if __name__ == "__main__":
    main()
