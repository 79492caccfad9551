"""usage: links.py PAGE...

Names each link in Markdown pages that leads to a file which git does not track. Such a link works
for its author and for nobody else. Run it at the top of the checkout.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(<?([^)\s>]+)|^\[[^]]+\]:\s+<?([^\s>]+)")


def links(page: Path) -> Iterator[tuple[int, str]]:
    """The line and the target of each link, inline or by reference, that is not in code."""
    prose = CODE.sub(lambda code: "\n" * code[0].count("\n"), page.read_text("utf-8"))
    for number, line in enumerate(prose.splitlines(), 1):
        for inline, reference in LINK.findall(line):
            yield number, inline or reference


def complaints(pages: list[Path]) -> Iterator[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")
    files = {Path(name) for name in listed if os.path.isfile(name)}
    tracked = files | {folder for file in files for folder in file.parents}
    for page in pages:
        for number, target in links(page):
            url = urlsplit(target)
            path = Path(os.path.normpath(page.parent / unquote(url.path)))
            if url.path and not url.scheme and path not in tracked:
                yield f"{page}:{number}: links to {url.path}, which git does not track"


if __name__ == "__main__":
    sys.exit("\n".join(complaints([Path(name) for name in sys.argv[1:]])) or None)
