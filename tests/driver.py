"""Drives the explorer with a script of keys, and returns what it displays."""

from harness import Case

UP, DOWN, RIGHT, LEFT = (rf"\e[{letter}" for letter in "ABCD")
ENTER, ESCAPE, TAB, BACKSPACE = r"\r", r"\e", r"\t", r"\x7f"


def click(x, y, button=0):
    """A press and release at a cell, counted from 0."""
    return rf"\e[<{button};{x + 1};{y + 1}M\e[<{button};{x + 1};{y + 1}m"


class ScreenCase(Case):
    def script(self, lines, *args, **options):
        self.write("script", "".join(line + "\n" for line in lines))
        return self.opscope("--script=script", *args, **options).stdout.split("\f\n")[:-1]

    def screens(self, args, *steps, size="80 24"):
        """The screen after each step, which is a text of keys or a list of such."""
        lines = [f"size {size}"]
        for step in steps:
            lines += [f"keys {keys}" for keys in ([step] if isinstance(step, str) else step)]
            lines.append("display")
        return self.script(lines, *args)

    def screen(self, args, *keys, size="80 24"):
        return self.screens(args, list(keys), size=size)[0]

    def cursor(self, args, *keys):
        """The whole name of the row or event under the cursor."""
        status = self.screen(args, *keys, "y", size="400 24").splitlines()[-1]
        self.assertTrue(status.startswith(" copied "), status)
        return status[len(" copied ") :].split("   ")[0]


def find(screen, text):
    """The cell at which a text starts."""
    for y, line in enumerate(screen.splitlines()):
        if text in line:
            return line.index(text), y
    raise AssertionError(f"no {text!r} in\n{screen}")
