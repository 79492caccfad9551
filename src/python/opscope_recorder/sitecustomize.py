"""Python imports this as it starts, since `opscope run` puts its folder first on PYTHONPATH."""

import os
import sys


def _start() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    try:
        from opscope_recorder.process import start

        start(here)
    except Exception as error:  # the program goes on, whatever is wrong
        with open(os.path.join(here, "notes"), "a") as notes:
            notes.write("cannot record under %s: %r\n" % (sys.executable, error))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]


_start()
# This hides any other module of its name. Python expects an ImportError if there is none.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
