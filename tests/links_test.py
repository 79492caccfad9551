"""The check behind `make lint` that the documents link only to files that git tracks."""

import shutil
import subprocess
import sys
import unittest

from harness import SOURCE, Case, main


@unittest.skipUnless(shutil.which("git"), "needs git")
class Links(Case):
    def run_here(self, *command):
        env = {key: value for key, value in self.env.items() if not key.startswith("GIT_")}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def complaint(self, page, text):
        self.run_here("git", "init")
        self.run_here("git", "add", self.write("docs/a b.md", ""), self.write("man/x.1", ""))
        self.write("docs/forgotten.md", "")
        done = self.run_here(sys.executable, SOURCE / "build-aux/links.py", self.write(page, text))
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_tracked_files_and_other_sites_pass(self):
        text = "[a](a%20b.md#top) [b](../man/x.1 'x') [c](../man/) [d](#d) [e](https://x.org/e)\n"
        self.assertEqual(self.complaint("docs/page.md", text), "")

    def test_a_file_that_is_only_on_disk_or_nowhere_fails(self):
        for link in "[a](docs/forgotten.md)", "![a](docs/none.png)", "[a]: docs/forgotten.md":
            self.assertRegex(self.complaint("README", "\n" + link), r"^README:2: links to docs/")

    def test_a_link_is_relative_to_its_page(self):
        self.assertIn("man/x.1", self.complaint("docs/page.md", "[a](man/x.1)"))

    def test_code_holds_no_links(self):
        text = "`f[i](x)`\n```\nf[i](y)\n```\n[z](z)\n"
        self.assertRegex(self.complaint("README", text), r"^README:5: links to z,.*\n$")


if __name__ == "__main__":
    main()
