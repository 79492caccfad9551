"""tfprof's timelines, and pprof profiles in both dialects."""

import collections
import gzip
import io
import json

import harness
from fixtures import tf_files as tf
from harness import ROOT

CPU, GPU = tf.CPU.lower(), tf.GPU.lower()


def read_varint(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 128:
        value, shift = value | (byte & 127) << shift, shift + 7
    value |= byte << shift
    return value - (value >> 63 << 64)


def fields(data):
    found, stream = collections.defaultdict(list), io.BytesIO(data)
    while stream.tell() < len(data):
        tag, value = read_varint(stream), read_varint(stream)
        found[tag >> 3].append(stream.read(value) if tag & 7 else value)
    return found


def packed(parts):
    data = b"".join(parts)
    stream = io.BytesIO(data)
    return [read_varint(stream) for byte in data if byte < 128]


class Timelines(harness.Case):
    def events(self, name):
        """The events but for the declarations, with their process's name for its id."""
        events = json.loads((self.folder / name).read_text())["traceEvents"]
        names = {e["pid"]: e["args"]["name"] for e in events if e["ph"] == "M"}
        return [dict(e, pid=names[e["pid"]]) for e in events if e["ph"] != "M"]

    def graph(self, flags):
        self.opscope("graph", *flags, "--output=timeline:outfile=t")
        return [dict(e, ts=e["ts"] - tf.EPOCH) for e in self.events("t_0")]

    def test_flame_chart(self):
        self.opscope("scope", *tf.write_model(self), "--max_depth=3",
                     "--hide_name_regexes=grad.*", "--output=timeline:outfile=t")
        self.assertEqual(
            [(e["pid"], e["name"], e["ts"], e["dur"]) for e in self.events("t_-1")],
            [
                ("Scope:0", ROOT, 0, 6206),
                ("Scope:1", "fc", 0, 3601),
                ("Scope:2", "fc/MatMul", 0, 3600),
                ("Scope:2", "fc/w", 3600, 1),
                ("Scope:1", "loss", 3601, 600),
                ("Scope:1", "x", 4201, 5),
            ],
        )

    def test_spans_and_flows(self):
        events = self.graph(tf.write_model(self))
        self.assertEqual(
            [(e["pid"], e["ts"], e["dur"]) for e in events if e["name"] == "fc/MatMul"],
            [
                ("Op scheduling threads: " + GPU, 20, 100),
                ("Op execution threads: " + tf.STREAM.lower(), 40, 3000),
            ],
        )
        tail, tip = (e for e in events if e["name"] == "x_flow")
        self.assertEqual((tail["ph"], tail["ts"], tip["ph"], tip["ts"]), ("s", 7, "t", 20))
        self.assertEqual(tail["id"], tip["id"])
        self.assertNotIn("loss", [e["name"] for e in self.events("t_1")])

    def test_memory_counters(self):
        events = [e for e in self.graph(tf.write_model(self)) if e["ph"] == "C"]
        self.assertEqual(
            [(e["ts"], *e["args"].values()) for e in events if e["pid"] == "mem usage on:" + GPU],
            [(10, 0), (120, 20000), (10000, 0)],
        )
        holders = next(e["args"] for e in events if e["ts"] == 120 and len(e["args"]) > 1)
        self.assertEqual(
            list(holders.values()),
            ["0.0096 MB from fc/MatMul", "0.0048 MB from fc/w", *["N/A"] * 8, "0.01 MB"],
        )

    def test_spans_that_start_together_are_all_kept(self):
        records = [tf.ran('a"', 1, 9), tf.ran("b", 1, 5), tf.ran("c", 6, 1)]
        events = self.graph(["--run_meta_path=" + self.write("s", tf.run_meta({tf.CPU: records}))])
        self.assertEqual({e["name"]: e["tid"] for e in events}, {'a"': 0, "b": 1, "c": 1})


class Pprof(harness.Case):
    def pprof(self, *args):
        """The sample types, and each sample as its stack, its values and its labels' texts."""
        self.opscope(*args, "--output=pprof:outfile=p")
        profile = fields(gzip.decompress((self.folder / "p").read_bytes()))
        strings = [text.decode() for text in profile[6]]
        self.assertEqual(strings[0], "")
        functions = {f[1][0]: strings[f[2][0]] for f in map(fields, profile[5])}
        lines = {place[1][0]: fields(place[4][0]) for place in map(fields, profile[4])}
        frames = {key: (functions[line[1][0]], sum(line[2])) for key, line in lines.items()}
        types = [(strings[t[1][0]], strings[t[2][0]]) for t in map(fields, profile[1])]
        return types, [
            (
                [frames[key] for key in packed(sample[1])],
                packed(sample[2]),
                [strings[label[2][0]] for label in map(fields, sample[3])],
            )
            for sample in map(fields, profile[2])
        ]

    def test_tfprofs_rules(self):
        types, samples = self.pprof("code", *tf.write_model(self))
        self.assertEqual(types, [("count", "count"), ("micros", "microseconds")])
        self.assertEqual(
            samples,
            [
                ([("net:dense", 10)], [1, 1], ["fc/w"]),
                ([("net:dense", 10)], [1, 3600], ["fc/MatMul"]),
                ([("net:a_rather_long_function_name", 10)], [1, 600], ["loss"]),
                ([("net:dense (gradient)", 10)], [1, 2000], [tf.GRADIENT]),
            ],
        )

    def test_totals_equal_the_tables(self):
        tf.write_model(self)
        for view in "scope", "code", "graph", "op":
            for metric in "micros", "bytes", "run_count":
                with self.subTest(view=view, metric=metric):
                    args = view, "model", "--select=" + metric, "--min_micros=50", "--max_depth=3"
                    total = self.rows(*args)[ROOT]["total_" + metric]
                    self.assertEqual(sum(values[0] for _, values, _ in self.pprof(*args)[1]), total)

    def test_rows_are_frames(self):
        tf.write_model(self)
        samples = self.pprof("code", "model", "--step=0")[1]
        self.assertIn(([("net.py:4:dense", 4), ("train.py:10:main", 10)], [3100], []), samples)

    def test_a_base_is_negated(self):
        tf.write_model(self)
        samples = self.pprof("op", "model", "--step=1", "--base_step=0")[1]
        self.assertEqual(
            [sample[1:] for sample in samples if sample[0] == [("MatMul", 0)]],
            [([6100], []), ([-5100], ["true"])],
        )

    def test_a_traces_times_keep_their_fractions(self):
        event = {"ph": "X", "cat": "cpu_op", "name": "mm", "pid": 1, "tid": 1, "ts": 0, "dur": 1.25}
        types, samples = self.pprof("op", self.write("t.json", {"traceEvents": [event]}))
        self.assertEqual((types, samples[0][1]), ([("micros", "nanoseconds")], [1250]))


if __name__ == "__main__":
    harness.main()
