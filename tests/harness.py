"""What the script tests share: a scratch folder, and running opscope in it."""

import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
OPSCOPE = os.environ.get("OPSCOPE", str(SOURCE / "opscope"))
ROOT = "_TFProfRoot"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = dict(os.environ, LC_ALL="C.UTF-8", HOME=folder.name, XDG_CONFIG_HOME=folder.name)
        self.env.pop("NO_COLOR", None)

    def write(self, name, content):
        """Writes bytes, text, or anything else as JSON, and returns the name."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def opscope(self, *args, stdin=b"", status=0):
        """Runs the program, checks its exit status, and returns it with its output as text."""
        done = subprocess.run(
            [OPSCOPE, *args],
            cwd=self.folder,
            env=self.env,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def table(self, *args, **options):
        """The CSV rows in order, as dictionaries whose numbers are floats."""
        text = self.opscope(*args, "--output=csv", **options).stdout
        return [
            {key: cell if key == "name" else number(cell) for key, cell in row.items()}
            for row in csv.DictReader(io.StringIO(text))
        ]

    def rows(self, *args, **options):
        """The CSV rows by name."""
        return {row["name"]: row for row in self.table(*args, **options)}

    def json(self, *args, **options):
        return json.loads(self.opscope(*args, "--output=json", **options).stdout)

    def refused(self, *args, status=1, **options):
        """Checks that the program fails, and returns what it said."""
        return self.opscope(*args, status=status, **options).stderr


def number(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


main = unittest.main
