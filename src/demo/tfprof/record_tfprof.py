"""Records demo.profile.gz by running train.py under TensorFlow's own profiler.

usage: PYTHON src/demo/tfprof/record_tfprof.py, with a Python that has TensorFlow 2.19

A busy machine distorts the recording, so the script fails, and writes nothing, unless the gate's
sort is the costliest op and the step with summaries is clearly the slowest.
"""

import gzip
import os
import runpy
import statistics
import sys
import sysconfig
from pathlib import Path
from typing import Any
from unittest import mock

# The BFC allocator keeps the statistics that the plain CPU allocator lacks.
os.environ.update(TF_CPU_ALLOCATOR_USE_BFC="true", TF_ENABLE_ONEDNN_OPTS="0", NO_GCE_CHECK="true")

import tensorflow.compat.v1 as tf  # noqa: E402
from tensorflow.core.profiler.tfprof_log_pb2 import ProfileProto  # noqa: E402

HERE = Path(__file__).resolve().parent
SCRIPT = str(HERE / "train.py")
SORT, SLOW_STEP = "block_2/mlp/gate/sort/TopKV2", 5
# Paths of the recording machine, and what stands in their place.
PATHS = {SCRIPT: "train.py", sysconfig.get_path("purelib"): "/usr/lib/python3/site-packages"}

steps: list[Any] = []


class TracingSession(tf.Session):  # type: ignore[misc]
    """Traces each run that has feeds, after a run to warm up."""

    def __init__(self) -> None:
        config = tf.ConfigProto(inter_op_parallelism_threads=2, intra_op_parallelism_threads=1)
        # Rewritten nodes would lose their place in the source.
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
        super().__init__(config=config)

    def run(self, fetches: Any, feeds: Any = None) -> Any:
        if feeds is None:
            return super().run(fetches)
        super().run(fetches, feeds)
        steps.append(tf.RunMetadata())
        options = tf.RunOptions(trace_level=tf.RunOptions.SOFTWARE_TRACE)
        return super().run(fetches, feeds, options, steps[-1])


def record() -> Any:
    with mock.patch.object(tf, "Session", TracingSession):
        runpy.run_path(SCRIPT, run_name="__main__")
    profiler = tf.profiler.Profiler(tf.get_default_graph())
    for number, step in enumerate(steps, 1):
        profiler.add_step(number, step)
    return ProfileProto.FromString(profiler.serialize_to_string())


def add_host_memory(profile: Any) -> None:
    """tfprof keeps the allocations of GPUs alone. This adds the CPU's, from the same runs."""
    nodes = {node.name: node for node in profile.nodes.values()}
    for number, step in enumerate(steps, 1):
        for device in step.step_stats.dev_stats:
            for run in device.node_stats:
                for used in run.memory:
                    execution = nodes[run.node_name].execs[number]
                    execution.allocations.extend(used.allocation_records)
                    execution.memory_execs[0].allocator_bytes_in_use = used.allocator_bytes_in_use
                    execution.memory_execs[0].ClearField("output_memory")  # addresses


def tidy(profile: Any) -> None:
    """Leaves out this script's frames, this machine's paths and the values of constants."""
    strings = profile.id_to_string
    used = set()
    for node in profile.nodes.values():
        frames = node.trace.traces
        while frames and strings[frames[0].file_id] != SCRIPT:
            del frames[0]
        for frame in frames:
            frame.ClearField("line_id")
            used |= {frame.file_id, frame.function_id}
        node.attrs.pop("value", None)
    for key in set(strings) - used:
        del strings[key]
    for key in used:
        for path, stand_in in PATHS.items():
            strings[key] = strings[key].replace(path, stand_in)


def is_undisturbed(profile: Any) -> bool:
    def micros(node: Any, step: int) -> int:
        runs = node.execs[step].cpu_execs.values() if step in node.execs else []
        return sum(span.int64_values[1] for device in runs for span in device.times)

    def length(step: int) -> int:
        runs = [node.execs[step] for node in nodes if step in node.execs]
        return int(max(r.latest_end_micros for r in runs) - min(r.all_start_micros for r in runs))

    nodes = profile.nodes.values()
    totals = {step: length(step) for step in profile.steps}
    print("microseconds of each step:", totals)
    slow, usual = totals.pop(SLOW_STEP), statistics.median(totals.values())
    return (
        all(max(nodes, key=lambda node: micros(node, step)).name == SORT for step in totals)
        and all(abs(total - usual) < 0.05 * usual for total in totals.values())
        and slow > 1.4 * usual
    )


def main() -> None:
    profile = record()
    add_host_memory(profile)
    tidy(profile)
    if not is_undisturbed(profile):
        sys.exit("record.py: the machine was too busy; try again")
    data = profile.SerializeToString(deterministic=True)
    (HERE / "demo.profile.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    main()
