"""Runs each fuzz target on its seeds, and on the inputs that fuzzing found."""

import subprocess
from pathlib import Path

import campaign
import seeds
from harness import OPSCOPE, Case, main

REPLAY = Path(OPSCOPE).parent / "tests/fuzz/replay"


class Replay(Case):
    def replay(self, target, folder, inputs):
        files = sorted(inputs.glob("*"))
        self.assertTrue(files, f"{inputs} holds nothing to replay")
        command = [REPLAY, target, *files]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=600)
        self.assertEqual(done.returncode, 0, done.stderr.decode(errors="replace"))
        return int(done.stdout)

    def test_every_target(self):
        for target, make_seeds in seeds.SEEDS.items():
            with self.subTest(target):
                folder = self.folder / target
                sources = seeds.lay_out(folder, target)
                loaded, _ = [self.replay(target, folder, inputs) for inputs in sources]
                # A seed that is refused would leave most of the code unfuzzed.
                if target not in ("config", "language", "what_if", "peaks"):
                    self.assertEqual(loaded, len(make_seeds()))

    def test_found_inputs_belong_to_a_target(self):
        self.assertEqual(set(campaign.TARGETS), set(seeds.SEEDS))
        self.assertEqual({path.name for path in seeds.FOUND.glob("*")}, set(seeds.SEEDS))


if __name__ == "__main__":
    main()
