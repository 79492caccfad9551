"""Records the demo with `opscope run`, and takes this machine's names out of it.

usage: src/demo/torch/record_torch.py OPSCOPE PYTHON, with a Python that has PyTorch

A busy machine distorts the recording, so the script fails, and writes nothing, unless the steps
are even and the sort is the costliest op.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PID = 1000
UNUSED_ARGUMENTS = "External id", "Ev Idx", "Input Strides"


def ask(opscope: str, *arguments: str) -> Any:
    return json.loads(subprocess.check_output([opscope, *arguments, "--output=json"]))


def save(name: str, content: Any) -> None:
    text = json.dumps(content, separators=(",", ":")).replace(f"{HERE}/", "")
    (HERE / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def save_trace(trace: Any) -> None:
    events = [e for e in trace["traceEvents"] if e["ph"] in "Xi" and isinstance(e["pid"], int)]
    for event in events:
        event["pid"] = event["tid"] = PID
        for name in UNUSED_ARGUMENTS:
            event.get("args", {}).pop(name, None)
    kept = {"schemaVersion": 1, "traceEvents": events, "opscopeSources": trace["opscopeSources"]}
    save("demo.trace.json.gz", kept)


def save_execution_trace(trace: Any) -> None:
    for node in trace["nodes"]:
        node["attrs"] = [a for a in node["attrs"] if a["name"] in ("rf_id", "op_schema")]
        del node["inputs"]["strides"], node["outputs"]["strides"]
    save("demo.et.json.gz", {"schema": trace["schema"], "pid": PID, "nodes": trace["nodes"]})


def main(opscope: str, python: str) -> None:
    with tempfile.TemporaryDirectory() as logs:
        flags = f"--logdir={logs}", "--memory"
        subprocess.run([opscope, "run", *flags, python, str(HERE / "transformer.py")], check=True)
        times = [step["micros"] for step in ask(opscope, "info", logs)["steps"]]
        costliest = ask(opscope, "op", logs)["root"]["children"][0]["name"]
        if max(times) > 1.15 * min(times) or costliest != "aten::sort":
            sys.exit("the recording is distorted; try again on a quiet machine")
        save_trace(json.loads(next(Path(logs).rglob("*.trace.json")).read_text()))
        save_execution_trace(json.loads(next(Path(logs).rglob("*.et.json")).read_text()))


if __name__ == "__main__":
    main(*sys.argv[1:])
