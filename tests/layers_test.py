"""The check behind `make lint` that includes follow the layers."""

import subprocess

from harness import SOURCE, Case, main


class Layers(Case):
    def complaint(self, path, header):
        self.write(path, f"#include <stdio.h>\n#include {header}\n")
        done = subprocess.run(
            ["awk", "-f", SOURCE / "build-aux/layers.awk", path],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 1 if done.stdout else 0, done.stderr)
        return done.stdout

    def test_lower_layers_and_its_own_are_allowed(self):
        for header in '"base/vec.h"', '"load/load.h"', '"proto/xplane.fields.h"', '"config.h"':
            self.assertEqual(self.complaint("src/load/formats/a.c", header), "")
        self.assertEqual(self.complaint("src/tui/a.c", "<curses.h>"), "")

    def test_a_higher_layer_is_refused_however_it_is_spelled(self):
        for header in '"query/tree.h"', "<cli/args.h>", '"base/../tui/a.h"', '"src/cli/args.h"':
            self.assertIn("src/load/a.h:2: ", self.complaint("src/load/a.h", header))

    def test_the_terminal_belongs_to_tui(self):
        for header in "<curses.h>", "<ncursesw/ncurses.h>", "<termkey.h>", "<term.h>":
            self.assertIn("only tui", self.complaint("src/cli/a.c", header))

    def test_a_new_folder_must_be_given_a_place(self):
        self.assertIn("not in the list", self.complaint("src/new/a.c", '"base/vec.h"'))


if __name__ == "__main__":
    main()
