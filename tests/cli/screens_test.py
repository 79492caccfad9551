"""Whole screens, against those in tests/screens. UPDATE_SCREENS=1 writes them anew."""

import os

from driver import ENTER, ESCAPE, ScreenCase
from fixtures import kineto, tf_files
from harness import SOURCE, main

MODEL, TRACE, DEMO = ["model"], ["trace.json"], ["--demo=tfprof"]
SCREENS = {
    "first": (DEMO, []),
    "lines": (["--demo"], []),
    "scope": (MODEL, ["gE"]),
    "code": (MODEL, ["2gE"]),
    "graph": (MODEL, ["3gE"]),
    "op": (TRACE, ["4gE"]),
    "sidebar": (MODEL, ["fmat"]),
    "bad-pattern": (MODEL, ["fmat("]),
    "empty": (MODEL, ["fnothing", ESCAPE]),
    "advisor": (DEMO, ["a"]),
    "details": (DEMO, ["i"]),
    "steps": (DEMO, ["5"]),
    "timeline": (TRACE, ["6"]),
    "flame": (TRACE, ["F"]),
    "compare": (MODEL, ["c", ENTER]),
    "help": (MODEL, ["?"]),
}


class Screens(ScreenCase):
    def test_each_pane_narrow_and_wide(self):
        tf_files.write_model(self)
        self.write("trace.json", kineto.trace(kineto.training()))
        for name, (args, keys) in SCREENS.items():
            with self.subTest(name):
                shown = "".join(self.screen(args, *keys, size=s) for s in ("80 24", "160 24"))
                path = SOURCE / "tests" / "screens" / f"{name}.txt"
                if os.environ.get("UPDATE_SCREENS"):
                    path.write_text(shown, encoding="utf-8")
                self.assertEqual(shown, path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
