"""usage: campaign.py FUZZER SECONDS [TARGET...]

Fuzzes each target in a folder of that name below the current one, where its corpus is kept for the
next run. `make check` replays found/TARGET/ beside this script: move there an input that shows a
fault, or one of the corpus that reaches code which the seeds do not.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import seeds
from harness import SOURCE


def dictionary():
    """The short strings in the sources, which hold every key and name that a parser looks for."""
    text = "".join(path.read_text("utf-8") for path in SOURCE.glob("src/**/*.c"))
    words = set(re.findall(r'"[ !#$&-\[\]-~]{2,30}"', text))
    return "".join(word + "\n" for word in sorted(words) if not word.endswith('.h"'))


def fuzz(fuzzer, seconds, target):
    folder = Path(target).resolve()
    inputs = seeds.lay_out(folder, target)
    (folder / "corpus").mkdir(exist_ok=True)
    (folder / "words").write_text(dictionary())
    options = f"-max_total_time={seconds} -max_len=8000 -timeout=20 -dict=words -entropic=0"
    with open(folder / "fuzz.log", "w") as log:
        status = subprocess.call(
            [fuzzer, *options.split(), "corpus", *inputs],
            cwd=folder,
            env=dict(os.environ, FUZZ_TARGET=target),
            stderr=log,
        )
    last = (folder / "fuzz.log").read_text(errors="replace").splitlines()[-1]
    print(f"{target}: {f'FAILED; see {folder}/fuzz.log' if status else last}", flush=True)
    return status


if __name__ == "__main__":
    fuzzer, seconds, *targets = sys.argv[1:]
    sys.exit(any([fuzz(Path(fuzzer).resolve(), seconds, name) for name in targets or seeds.SEEDS]))
