"""One file parsed on several threads gives what a pipe gives, which only one thread can parse."""

import json
import random

from harness import Case, main


def events(count):
    """Every kind of event, with names that look like the end of one event and the next's start."""
    dice = random.Random(count)
    for i in range(count):
        usual = {"pid": 1, "tid": dice.randrange(3), "ts": 10 * i, "name": f"op{i % 40}"}
        if i % 97 == 0:
            usual["name"] = '}, {"ph": "X", "ts": 1, "dur": 9, "name": "decoy"}, ' * 3
        if i % 31 == 0:  # events within an event, which are not the trace's own
            usual["extra"] = [{"ph": "X", "ts": 0, "dur": 1, "name": "inner"}] * 70
        kind = dice.randrange(12)
        if kind == 0:
            yield {"ph": "B", "cat": "cpu_op", **usual}
            yield {"ph": "E", **usual, "ts": 10 * i + 4}
        elif kind == 1:
            yield {"ph": "i", **usual, "name": "[memory]", "args": {"Bytes": 64, "Addr": i}}
        elif kind == 2:
            yield {"ph": "M", **usual, "name": "thread_name", "args": {"name": f"t\t{i}"}}
        elif kind == 3:
            yield {"ph": "X", "cat": "cuda_runtime", "dur": 2, **usual, "args": {"correlation": i}}
            yield {"ph": "s", "cat": "ac2g", "id": i, **usual}
            yield {"ph": "X", "cat": "kernel", "dur": 7, **usual, "args": {"correlation": i}}
        else:
            yield {"ph": "X", "cat": "cpu_op", "dur": 1 + i % 8, **usual}


class Split(Case):
    def check(self, content):
        self.write("t.json", content)
        for command in ["op", "--output=timeline"], ["info", "--output=json"]:
            results = set()
            for self.env["OPSCOPE_THREADS"], path in ("1", "-"), ("1", "t.json"), ("3", "t.json"):
                done = self.opscope(*command, path, stdin=content)
                results.add((done.stdout + done.stderr).replace("standard input", "t.json"))
            self.assertEqual(len(results), 1)
        return json.loads(done.stdout)

    def test_a_whole_trace_in_each_layout(self):
        every = list(events(1500))
        count = sum(event["ph"] in "XB" for event in every)
        half = (json.dumps({"traceEvents": part}) for part in (every[:900], every[900:]))
        lines = "\n".join(map(json.dumps, every))
        trailer = json.dumps({"traceEvents": every, "samples": every})
        for content in "".join(half), lines, trailer:
            info = self.check(content.encode())
            self.assertEqual((info["events"], info["warnings"]), (count, []))

    def test_damage_anywhere(self):
        whole = json.dumps({"traceEvents": list(events(1500))}).encode()
        for seed in range(8):
            dice, content = random.Random(seed), bytearray(whole)
            for _ in range(1 + 6 * seed):
                at = dice.randrange(100, len(content))
                end = at + dice.choice([0, 1, 40])
                content[at:end] = dice.choice([b'"', b",", b"}", b"\n"])
            with self.subTest(seed):
                self.assertTrue(self.check(bytes(content[:-2]))["warnings"])


if __name__ == "__main__":
    main()
