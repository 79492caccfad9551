"""The man pages name every row of the program's tables."""

import re

from harness import SOURCE, Case, main


def page(section):
    return (SOURCE / "man" / f"opscope.{section}").read_text(encoding="utf-8").replace("\\&", "")


def words_of(text, macro=""):
    """The words of the lines that use a macro, less the dashes of flags."""
    lines = [line for line in text.splitlines() if macro in line]
    return {word if word == "-" else word.lstrip("-") for line in lines for word in line.split()}


def table(path, pattern, between=("", "\0")):
    text = (SOURCE / "src" / path).read_text(encoding="utf-8")
    start = text.index(between[0])
    return re.findall(pattern, text[start : (text + "\0").index(between[1], start)])


class Manual(Case):
    def check(self, names, least, words):
        self.assertGreaterEqual(len(names), least)
        self.assertEqual([name for name in names if name not in words], [])

    def test_commands_flags_options_and_columns(self):
        listed = self.opscope("help").stdout
        self.check(re.findall(r"^  --(\w+)", listed, re.M), 60, words_of(page(1), "Fl"))
        self.check(re.findall(r"^  (\w+)", listed, re.M), 27, words_of(page(1), "Cm"))

    def test_input_and_output_formats(self):
        for option, least in ("--format=?", 13), ("--output=?", 11):
            said = self.refused("op", "--demo=tfprof", option, status=2)
            names = re.split(r"formats are |one of ", said)[1].strip().split(", ")
            self.check(names, least, words_of(page(1), "Cm"))

    def test_checkers(self):
        self.check(table("advise/checkers.h", r"\n +X\((\w+),"), 39, words_of(page(1), "Cm"))

    def test_keys(self):
        keys = table("explore/startup.c", r"bind (?:\w+:)?(\S+) ", ("defaults[] =", '";'))
        keys += table("explore/panes.h", r'X\(\w+, \w+, "[^"]+", "[^"]+", "([^"]+)"')
        self.check(keys, 60, words_of(page(1), "Ic"))

    def test_actions(self):
        rows = table("explore/actions.c", r'\n    [A-Z_]+\("([a-z-]+)"')
        rows += table("explore/panes.h", r'X\(\w+, \w+, "[^"]+", "([^"]+)"')
        self.check(rows, 60, words_of(page(5), "Ic"))

    def test_themes_and_roles(self):
        roles = table("tui/theme.c", r'"([a-z-]+)"', ("role_names[", "};"))
        themes = [path.name for path in (SOURCE / "themes").iterdir()]
        self.check(roles + themes, 40, words_of(page(5), "Cm"))


if __name__ == "__main__":
    main()
