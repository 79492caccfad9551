"""Chrome traces as crashed and careless profilers leave them."""

import gzip
import json

import harness
from fixtures import recordings
from fixtures.kineto import EPOCH, call, frame, kernel, op, trace, training

OUTER = {"first": 10, "last": 30}


def document(*lines):
    """A trace with the given text as events between two sound ones."""
    first, last = (json.dumps(e).encode() for e in (op("first", 0, 10), op("last", 100, 30)))
    return b'{"traceEvents": [\n' + b",\n".join([first, *lines, last]) + b"\n]}"


def middle(name=b"middle", more=b""):
    text = b'{"ph": "X", "cat": "cpu_op", "name": "%s", "pid": 9, "tid": 1, "ts": %d, "dur": 20%s}'
    return text % (name, EPOCH + 50, more)


class Damage(recordings.Case):
    def survives(self, content, wanted, warning):
        self.assertEqual(self.figures("op", content), wanted)
        self.assertIn(warning, self.warnings(content))

    def test_layout_changes_nothing(self):
        content = trace(training())
        wanted = self.figures("scope", content)
        spread = json.dumps(content, indent="\t", sort_keys=True).replace("\n", "\r\n").encode()
        tight = json.dumps(content, separators=(",", ":")).encode()
        halves = gzip.compress(tight[:999]) + gzip.compress(tight[999:]) + bytes(7)
        for form in (
            b"\xef\xbb\xbf" + spread,
            tight,
            halves,
            json.dumps(content, separators=(" , ", " : ")),
        ):
            self.assertEqual(self.figures("scope", form), wanted)
            self.assertNotIn("recording", self.warnings(form))

    def test_unescaped_quotes(self):
        for name in 'join "a", "b" on id', 'load "a.csv"', 'x = {"k": 1, "m": "v"} y', 'a"b', '"':
            self.survives(document(middle(name.encode())), {**OUTER, name: 20}, "quotes")

    def test_raw_bytes(self):
        self.survives(
            document(middle(b"a\x1b\xff\0b")), {**OUTER, r"a\x1b\xff\x00b": 20}, "raw bytes"
        )

    def test_escapes(self):
        self.assertIn(
            "é😀/\ufffd", self.figures("op", document(middle(rb"\u00e9\ud83d\ude00\/\ud800")))
        )
        for name in r"C:\Users\train.py", "C:\\Users\\":
            self.survives(document(middle(name.encode())), {**OUTER, name: 20}, "escapes")
        content = json.dumps(trace([frame(r"D:\users\net\train.py(3): f", 0, 5)])).replace(
            "\\\\", "\\"
        )
        self.assertEqual(self.figures("code", content), {"train.py:3:f": 5})

    def test_bare_words_and_stray_commas(self):
        words = b', "args": {"a": N/A, "b": -nan, "c": [inf, "x", N/A], "d": not known, "e": }'
        self.survives(document(middle(more=words)), {**OUTER, "middle": 20}, "bare words")
        self.survives(
            document(b"", middle(more=b', "args": {, "a": 1,, },')),
            {**OUTER, "middle": 20},
            "commas",
        )

    def test_a_damaged_event_costs_only_itself(self):
        whole = middle(more=b', "args": {"Input Dims": [[1, 2], []], "name": "x"}')
        for size in range(1, len(whole)):
            figures = self.figures("op", document(whole[:size]))
            self.assertEqual({name: figures.get(name) for name in OUTER}, OUTER, whole[:size])
        for garbage in (
            b"\0\0\0",
            b"Segmentation fault",
            b"]",
            b"[1]",
            b'{"ph": "X", "ts": nan}',
            b"}}",
        ):
            self.survives(document(garbage), OUTER, "damaged")

    def test_an_unclosed_array_does_not_swallow_a_large_file(self):
        padded = middle(more=b', "args": {"x": "%s"}' % (b"x" * 2000))
        content = document(b'{"ph": "X", "args": {"Input Dims": [[1', *[padded] * 25000)
        self.survives(gzip.compress(content, 1), {**OUTER, "middle": 20}, "damaged")

    def test_a_cut_file_keeps_its_whole_events(self):
        content = document(middle())
        last = content.rindex(b'{"ph"')
        for size in range(last - 2, len(content) - 3, 7):
            self.survives(content[:size], {"first": 10, "middle": 20}, "cut short")
        self.survives(content[:-3], {**OUTER, "middle": 20}, "cut short")
        self.survives(gzip.compress(content)[:-6], {**OUTER, "middle": 20}, "cut short")
        self.assertIn("cut short", self.refusal(content[:60]))

    def test_a_wrong_checksum_is_reported(self):
        packed = gzip.compress(document())
        self.survives(packed[:-8] + bytes(4) + packed[-4:], OUTER, "gzip is damaged")

    def test_damage_before_the_events(self):
        self.survives(b'{"a": [1, 2}, "b" 3, ' + document()[1:], OUTER, "damaged")

    def test_events_larger_than_the_window(self):
        name = "n" * 700_000
        content = document(middle(more=b', "args": {"x": "%s"}' % name.encode()))
        self.assertEqual(self.figures("op", content), {**OUTER, "middle": 20})
        many = [op("op", 3 * i, 2, {"pad": "x" * (i % 97)}) for i in range(20000)]
        self.assertEqual(
            self.figures("op", gzip.compress(json.dumps(many).encode())), {"op": 40000}
        )

    def test_impossible_durations(self):
        for length in -5, 1e30:
            self.survives(document(json.dumps(op("bad", 50, length)).encode()), OUTER, "duration")

    def test_stray_times_do_not_stretch_the_span(self):
        sound = [op("a", 0, 10), call(1, 1, 2), op("b", 90, 10)]
        for time in 0, 20123456789012345, -1e300, 1e300:
            for stray in op("stray", 0, 9), kernel("stray", 1, 0, 0):
                self.assertEqual(self.steps(trace([dict(stray, ts=time), *sound])), {0: 100})
        uptime = [dict(e, ts=e["ts"] - EPOCH + 5_000_000_000) for e in sound]
        self.assertEqual(self.steps(trace([dict(kernel("k", 1, 0, 3), ts=0), *uptime])), {0: 100})
        from_zero = [dict(e, ts=e["ts"] - EPOCH) for e in sound]
        self.assertEqual(self.steps(trace(from_zero)), {0: 100})

    def test_fractions_survive_at_epoch_times(self):
        line = b'{"ph": "X", "cat": "cpu_op", "name": "tiny", "pid": 9, "tid": 1, '
        line += b'"ts": %d.%03d, "dur": 1e-2}'
        content = document(*(line % (EPOCH + 1, 10 * i) for i in range(100)))
        self.assertEqual(self.figures("op", content), {"first": 9, "tiny": 1, "last": 30})

    def test_nothing_to_show(self):
        self.assertIn("nothing was recorded", self.refusal(trace([{"ph": "M", "name": "x"}, {}])))

    def test_limits(self):
        for start in b'{"traceEvents": [', b'{"traceEvents": [{"args": ', b'{"other": ':
            self.assertIn("limit of 200", self.refusal(start + b"[" * 2_000_000))
            self.assertIn(
                "limit of 16 MiB", self.refusal(gzip.compress(start + b'"' + b"x" * (40 << 20), 1))
            )


if __name__ == "__main__":
    harness.main()
