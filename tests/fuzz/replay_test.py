"""Runs each fuzz target on its seeds, and on every input that once showed a fault."""

import subprocess
from pathlib import Path

import seeds
from harness import OPSCOPE, Case, main

REPLAY = Path(OPSCOPE).parent / "tests/fuzz/replay"


class Replay(Case):
    def test_every_target(self):
        for target in seeds.SEEDS:
            with self.subTest(target):
                folder = self.folder / target
                inputs = [p for source in seeds.lay_out(folder, target) for p in source.iterdir()]
                done = subprocess.run(
                    [REPLAY, target, *sorted(inputs)], cwd=folder, capture_output=True, timeout=600
                )
                self.assertEqual(done.returncode, 0, done.stderr.decode(errors="replace"))

    def test_found_inputs_belong_to_a_target(self):
        self.assertLessEqual({path.name for path in seeds.FOUND.glob("*")}, set(seeds.SEEDS))


if __name__ == "__main__":
    main()
