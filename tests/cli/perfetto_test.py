"""Perfetto's protobuf traces."""

import gzip
import json
import random

from fixtures.vendors import (BEGIN, CLEARS, END, INSTANT, NEEDS, argument, deflated, event,
                              interned, packet, perfetto_rocm, perfetto_sequence, snapshot, span)
from fixtures.wire import field
from harness import ROOT, Case, main


class Traces(Case):
    def times(self, trace, column="total_micros"):
        rows = self.rows("op", self.write("t.pftrace", trace), "--step=all")
        return {name: row[column] for name, row in rows.items() if name != ROOT}

    def info(self, trace):
        return self.json("info", self.write("t.pftrace", trace))

    def warning(self, trace):
        (warning,) = self.info(trace)["warnings"]
        return warning

    def starts(self, trace):
        timeline = self.json_timeline(trace)
        base = timeline.get("baseTimeNanoseconds", 0) / 1000
        return {e["name"]: base + e["ts"] for e in timeline["traceEvents"] if e["ph"] == "X"}

    def json_timeline(self, trace):
        path = self.write("t.pftrace", trace)
        return json.loads(self.opscope("op", path, "--step=all", "--output=timeline").stdout)

    def test_interned_names_and_an_incremental_clock(self):
        self.assertEqual(self.times(perfetto_sequence()), {"outer": 100, "inner": 20})
        self.assertEqual(self.starts(perfetto_sequence()), {"outer": 5010, "inner": 5015})
        self.assertIn("thread 77 (Main)", str(self.json_timeline(perfetto_sequence())))

    def test_compression_changes_nothing(self):
        noise = packet(field(99, random.Random(1).randbytes(100_000)))  # longer than the head
        for trace in deflated(noise + perfetto_sequence()), gzip.compress(perfetto_sequence()):
            self.assertEqual(self.times(trace), {"outer": 100, "inner": 20})

    def test_each_sequence_has_its_own_tables_until_it_clears_them(self):
        trace = packet(CLEARS, interned(2, "a")) + packet(CLEARS, interned(2, "b"), sequence=2)
        trace += event(0, BEGIN, field(10, 1), field(11, 1)) + event(1000, END, field(11, 1))
        trace += event(0, BEGIN, field(10, 1), sequence=2) + event(2000, END, sequence=2)
        trace += event(5000, BEGIN, field(10, 1), more=interned(2, "c") + CLEARS) + event(8000, END)
        self.assertEqual(self.times(trace), {"a": 1, "b": 2, "c": 3})

    def test_packets_that_need_lost_state_are_skipped(self):
        lost = packet(field(42, 1)) + event(9, BEGIN, field(10, 1), more=NEEDS)
        self.assertRegex(self.warning(perfetto_sequence() + lost), "were lost: 1$")

    def test_another_clock_is_converted_by_a_snapshot_that_comes_later(self):
        other = field(58, 3)
        trace = span("boot", 100, 110)
        trace += event(7000, BEGIN, field(23, "other"), more=other) + event(9000, END, more=other)
        self.assertEqual(self.starts(trace), {"boot": 100, "other": 7})
        trace += snapshot((3, 1000), (6, 51000)) + snapshot((3, 1000), (6, 99000))
        self.assertEqual(self.starts(trace), {"boot": 100, "other": 57})

    def test_an_end_closes_the_latest_beginning_in_time(self):
        trace = event(9000, END) + event(4000, END) + event(2000, BEGIN, field(23, "inner"))
        trace += event(0, BEGIN, field(23, "outer")) + event(3000, INSTANT, field(23, "instant"))
        self.assertEqual(self.times(trace), {"outer": 9, "inner": 2})
        self.assertRegex(self.warning(trace + event(9999, END)), "want of a partner: 1$")

    def test_a_stated_length_wins_over_the_end(self):
        trace = span("a", 0, 6, argument("delta_ns", 6000))
        trace += span("b", 4, 9, argument("delta_ns", 5000))
        self.assertEqual(self.times(trace), {"a": 6, "b": 5})

    def test_legacy_phases(self):
        def legacy(time, name, phase, *more):
            kind = field(6, field(2, ord(phase)), *more)
            return packet(field(8, time), field(11, field(23, name), kind))

        trace = legacy(0, "x", "X", field(3, 4)) + legacy(5000, "b", "B") + legacy(6000, "c", "C")
        self.assertEqual(self.times(trace + legacy(8000, "", "E")), {"x": 4, "b": 3})

    def test_rocprofs_categories(self):
        info = self.info(perfetto_rocm())
        self.assertEqual((info["format"], info["events"], len(info["steps"])), ("perfetto", 10, 2))
        self.assertEqual([device["name"] for device in info["devices"]], ["cpu", "gpu:2", "gpu:3"])
        times = self.times(perfetto_rocm(), "accelerator_micros")
        self.assertEqual((times["aten::mm"], times["Memcpy DtoH"]), (400, 80))

    def test_damage_keeps_the_whole_packets(self):
        good = span("a", 0, 5) * 4
        for ending, message in (
            (span("b", 6, 9)[:5], "cut short"),
            (field(1, field(50, b"not zlib")), "damaged packets"),
            (deflated(deflated(span("b", 6, 9))), "damaged packets"),
            (field(1, field(133, b"zstd")), "zstd"),
            (event(1, BEGIN, more=field(58, 70)), "unknown id"),
        ):
            with self.subTest(message):
                self.assertEqual(set(self.times(good + ending)), {"a"})
                self.assertIn(message, self.warning(good + ending))

    def test_refusals(self):
        for trace, message in (
            (packet(field(1, b"ftrace")), "traceconv json"),
            (deflated(bytes(65 << 20)), "limit of 64 MiB"),
        ):
            self.assertIn(message, self.refused("info", self.write("t", trace)))


if __name__ == "__main__":
    main()
