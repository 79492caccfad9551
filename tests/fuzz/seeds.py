"""The inputs that each fuzz target starts from, and the profiles that commands are tried on."""

import gzip
import json
import struct
import zlib
from pathlib import Path

from fixtures import exact_lines, kineto, memory, producers, tf_checkpoint, tf_files, tpu, vendors
from fixtures import xspace
from fixtures.wire import field
from harness import SOURCE

FOUND = Path(__file__).resolve().parent / "found"
MARKER = b"\n--next file--\n"  # between the files of one input; see fuzz.h

GRAPH_TEXT = r"""# A comment.
node { name: "fc/w" op: 'VariableV2'
  attr { key: "shape" value { shape { dim { size: 2 } dim: < size: 0x3 > } } }
  attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "fc/" "M\141t\x4dul" op: "MatMul" input: ["fc/w", "^x"];
  attr { key: "_output_shapes" value { list { shape { dim { size: -1 } } i: [1, 2] } } }
  attr { key: "f" value { f: -1.5e-3f } } attr { key: "b" value { b: true } }
  attr { key: "\u00e9" value { tensor { float_val: [inf, nan] } } } [a.b/c] { x: 1 } }
library { function { signature { name: "f" } node_def { name: "n" } } }
"""
STEP_TEXT = """step_stats { dev_stats { device: "%s" node_stats {
  node_name: "fc/MatMul" all_start_micros: 100 op_end_rel_micros: 20
  memory { allocator_name: "GPU_0_bfc" total_bytes: 4 allocation_records { alloc_bytes: -4 } }
  output { tensor_description { allocation_description { requested_bytes: 4 } } } } } }
"""


def encode(part):
    if isinstance(part, bytes):
        return part
    return (part if isinstance(part, str) else json.dumps(part, separators=",:")).encode()


def files(*parts):
    return MARKER.join(map(encode, parts))


def tfprof_inputs():
    tf = tf_files
    runs = (tf.profile_run(step, tf.GPU, 100 * step, 20, 64, 8) for step in (0, 1))
    saved = tf.profile_node(0, "fc/w", "VariableV2", field(4, 6)) + tf.profile_node(
        1, "fc/MatMul", "MatMul", field(2, field(1, 0), field(2, 0)), *runs
    )
    meta = tf.meta_graph(tf.GRAPH + tf.library("f", "Add"), ["fc/w"])
    return [
        *(tf.GRAPH, tf.LOG, tf.step(0), gzip.compress(tf.GRAPH), tf.saved_model(meta)),
        files(tf.GRAPH, tf.LOG, tf.step(0), tf.step(1)),
        files(meta, tf.step(0)),
        files(saved + field(3, 0) + field(3, 1), tf.LOG),
    ]


def text_inputs():
    step = STEP_TEXT % tf_files.GPU
    windows = "\ufeff" + GRAPH_TEXT.replace("\n", "\r\n")
    return [GRAPH_TEXT, step, files(windows, step, STEP_TEXT % tf_files.STREAM)]


def chrome_process(pid, name, *events):
    named = {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}
    thread = {**named, "name": "thread_name", "tid": 1, "args": {"name": "XLA Ops"}}
    return [named, thread] + [kineto.event(*event, pid=pid) for event in events]


def trace_inputs():
    node = ("Op", "MatMul", 5, 9, {"name": "fc/MatMul", "op": "MatMul", "input0": "x:1"})
    fusion = ("", "fusion.1", 5, 9, {"tf_op": "fc/MatMul:MatMul", "flops": "9", "group_id": "0"})
    convolution = {"Input Dims": [[1, 3, 8, 8], [4, 3, 3, 3]], "Call stack": "a.py(1): f;"}
    more = [
        kineto.op("aten::conv2d", 82, 5, convolution),
        kineto.call(9, 88, 9, "cudaStreamSynchronize"),
        kineto.kernel("ncclKernel_AllReduce", 7, 60, 9),
        kineto.kernel("Memcpy HtoD", 8, 70, 3, category="gpu_memcpy"),
    ]
    return [
        kineto.trace(kineto.training(3)),
        exact_lines.lines(),
        gzip.compress(encode(kineto.trace(kineto.training(1) + more))),
        files(kineto.trace(kineto.training(1) + more, 0), kineto.trace(kineto.training(1), 1)),
        producers.ascend(),
        producers.onnx({"parent_name": "/a/mm_kernel_time"}),
        [producers.span(phase, "get", time) for time, phase in enumerate("bBbee")],
        "\n".join(json.dumps(dict(e, pid=f"[TP0{e['tid']}] 9")) for e in kineto.training(1)),
        chrome_process(1, tf_files.GPU + " Compute", node),
        chrome_process(1, "/device:TPU:0", fusion)
        + chrome_process(2, "/host:CPU", ("", "train", 0, 50, {"step_num": "1"})),
        r'[{"ph":"B","name":"\u00e9\ud83d\ude00\n","pid":"p","tid":1,"ts":1e3},'
        r'{"ph":"E","pid":"p","tid":1,"ts":"1002.5"},',
    ]


def execution_trace_inputs():
    return [files(exact_lines.execution_trace(), exact_lines.ops())]


def schedule_inputs():
    """Events as schedule.c takes them: kind, name, place, gap, length and link."""
    step, op, call, kernel, annotation, frame, copy, sync, _, block = range(10)
    long = 152  # 4 ms

    def body(number, slow):
        link = 10 * number
        return [
            *((step, 0, 0, long, long, number), (frame, 0, 0, 0, long, 0)),
            *((annotation, 0, 0, 1, 40, 0), (block, 0, 0, 41, 170, 2 * number)),
            *((op, 0, 0, 1, 9, number), (call, 0, 0, 1, 4, link), (kernel, 0, 0, 9, slow, link)),
            *((call, 3, 0, 1, 1, link + 1), (call, 4, 0, 2, 1, link + 2)),
            *((sync, 0, 1, 0, 0, link + 2), (op, 7, 0, 2, 9, 0), (call, 0, 0, 1, 4, link + 3)),
            *((kernel, 2, 1, slow, 148, link + 3), (op, 1, 0, 1, 149, 0)),
            *((call, 6, 0, 1, 2, link + 4), (call, 1, 0, 3, 148, link + 5)),
            (copy, 1, 0, 5, 3, link + 4),
        ]

    def rank(steps, slow):
        return b"".join(bytes(event) for n in range(1, steps + 1) for event in body(n, slow))

    return [rank(1, 90), rank(4, 146), files(rank(2, 20), rank(2, 146))]


def space():
    event = xspace.event
    hlo = {"hlo_op": "dot.2", "hlo_module": "jit_f", "program_id": 7}
    instructions = [
        xspace.instruction("parameter.1", 1),
        xspace.instruction("dot.2", 2, [1], "jit(f)/fc/dot", 2),
    ]
    program = xspace.program(instructions, [("a.py", "main", 1, 0), ("b.py", "f", 2, 1)])
    python = [event("train", 100 * n, 90, step_num=n) for n in (0, 1)] + [
        event("$a.py:3 f", 1, 50),
        event("fc/MatMul:MatMul", 5, 20, shape="(float[2,3])"),
        event("MemoryAllocation", 6, 0, allocator_name="GPU_0_bfc", requested_bytes=8, addr=1),
        event("cuLaunchKernel", 8, 2, correlation_id=1),
    ]
    kernels = [event("gemm", 30, 9, correlation_id=1), event("dot", 130, 9, **hlo)]
    on_tpu = [("XLA Ops", [event("%dot.2 = f32[8]", 5, 9, "dot.2", flops=9, **hlo)])]
    return [
        xspace.host(python, [event("dot.2", 110, 5, **hlo)]),
        xspace.plane("/device:GPU:0", [("Stream #1", kernels)], {"clock_rate": 1.5}),
        xspace.plane("/host:metadata", [], programs={"jit_f(7)": program}),
        xspace.plane("/device:TPU:0", on_tpu + [("Steps", [event("0", 0, 50)])]),
    ]


def tpu_trace():
    return tpu.trace({"XLA Ops": [("fusion.2", 5, 9)], "Steps": [("0", 0, 50)]})


def responses():
    graph = tpu.graph({"net/Conv2D": ["Conv2D", "x"], "x": ["Placeholder"]})
    return [
        tpu.response(graph, tpu_trace(), tpu.op_tree(), tpu.metadata({"net/Conv2D": 7})),
        tpu.response(tree=tpu.op_tree()),
        tpu.response(xspace=space()[0]),
    ]


def xla_inputs():
    host, gpu, programs, on_tpu = space()
    others = [files(host, host + gpu), tpu_trace(), {"byCategory": tpu.op_tree()}]
    return [host + gpu + programs, on_tpu + programs, *others, *responses()]


def pickle_inputs():
    failing = memory.training(3, kept=memory.MB)
    failing.reserve(-memory.MB)
    failing.entry("oom", size=2**40, device_free=1, frames=memory.frames("a.py:1:f", op="mm"))
    del failing.history[:2]
    more = [None, True, 1.5, b"x", -(2**40), (), (1,), (1, 2, 3, 4), {1: 2}]
    small = memory.snapshot(memory.training(1), protocol=3, more=more)
    return [memory.snapshot(failing, memory.Device(1)), small, files(small, small)]


def jax_memory_inputs():
    samples = [("buffer", on, 2, 64, ["a.py:1:f", "b.py:2:g"]) for on in ("cpu:0", "cuda:1")]
    return [gzip.decompress(memory.jax(*samples, ("executable", "", 1, 1, [])))]


def grpc_inputs():
    tool = field(6, field(1, "overview_page.json"), field(2, "[1]"))
    return [struct.pack(">BI", 0, len(one + tool)) + one + tool for one in responses()]


class Written(list):
    def write(self, name, content):
        self.append(content)


def nsys_inputs():
    odd = vendors.Nsys().range("step", 0, 9, eventType=60, endGlobalTid=5)
    odd.range(None, 1, 2, textId=odd.string("aten::conv2d, sizes = [[1, 2, 3, 3], [2, 2, 1, 1]]"))
    odd.pid += 1
    odd.work("GRAPH_TRACE", 5, 9, odd.call("cudaGraphLaunch", 0, 1), graphId=4)
    odd.work("MEMSET_V2", 12, 13, 0, bytes=8).sync("cudaDeviceSynchronize", 2, 14, 0)
    return [vendors.nsys_training(1).bytes(), odd.bytes()]


def rocpd_inputs():
    kernels = vendors.Rocpd().process("", 1).kernel("ncclKernel", 0, 5, 0)
    return [vendors.rocpd_training(1).bytes(), kernels.bytes()]


def perfetto_inputs():
    legacy = field(8, 5) + field(58, 3) + field(11, field(6, field(2, ord("X")), field(3, 4)))
    sequence = vendors.perfetto_sequence()
    return [sequence + vendors.packet(legacy), vendors.deflated(sequence), vendors.perfetto_rocm()]


def summary_inputs():
    """A whole file, and the columns of its first two blocks: see summary.c."""
    whole = (SOURCE / "tests/fixtures/version1.opscope").read_bytes()
    body, blocks = iter(whole[20:-4]), []

    def number():
        byte = next(body)
        return byte if byte < 128 else byte - 128 + 128 * number()

    def text():
        return bytes(next(body) for _ in range(number()))

    for _ in range(2):
        number(), number(), number(), text(), text(), number()
        blocks.append(zlib.decompress(text()))
    return [whole, blocks[0], files(*blocks)]


def checkpoint_inputs():
    checkpoint, written = tf_checkpoint.Checkpoint(), Written()
    checkpoint.add("fc/w", tf_checkpoint.FLOAT, [2, 2], tf_checkpoint.floats(1, 2, 3, 4))
    checkpoint.add_strings("names", [2], b"a", b"bc").add_columns("parts", 2, [1, 2]).write(written)
    return [files(*written)]


def language_inputs():
    return [
        "scope -max_depth 3 -select micros,bytes,device -order_by name -min_micros 5ms\n",
        "op --step=1 -base_step median -output csv -op_detail nodes\nadvise -fail_over 5\n",
        "set -show_name_regexes 'fc/.*,(x|y)+' -account_displayed_op_only -min_bytes 1%\n"
        "code -output timeline:outfile=x -account_type_regexes .*gpu.*\r\n"
        "graph -references true -trim_name_regexes x -start_name_regexes l.* -rank 0\n",
    ]


def what_if_inputs():
    return ["aten::mm=0.5", "matmul=0;.*a=b;.*=1e6", "(Linear|x{1,2})_0/.*=2;aten::.*=.25"]


def peaks_inputs():
    return ["A100-40GB", "H100,memory:1400", "bf16:312, fp32:19.5,fp8:1e3"]


def config_inputs():
    return [
        "\ufeff# Mine.\r\nset -select micros,bytes -min_micros 1%\r\ntheme dark\r\nmouse off\r\n",
        "bind C-x op -order_by name\nbind F2 none\n:code -step 2\noptions\nflame\nclose\n",
        files("bind timeline:M-x quit", "# Mine.\ntext default 7\nhot 203/red blue bold dim\n"),
    ]


SEEDS = {
    "tfprof": tfprof_inputs,
    "text": text_inputs,
    "trace": trace_inputs,
    "execution_trace": execution_trace_inputs,
    "schedule": schedule_inputs,
    "xla": xla_inputs,
    "nsys": nsys_inputs,
    "rocpd": rocpd_inputs,
    "perfetto": perfetto_inputs,
    "summary": summary_inputs,
    "pickle": pickle_inputs,
    "jax_memory": jax_memory_inputs,
    "checkpoint": checkpoint_inputs,
    "grpc": grpc_inputs,
    "config": config_inputs,
    "language": language_inputs,
    "what_if": what_if_inputs,
    "peaks": peaks_inputs,
}


def scraps(seed):
    """A JSON trace's events two at a time, as its target's quick phase needs small inputs."""
    text = encode(seed)
    events = json.loads(text) if text.endswith((b"}]", b"]}")) and MARKER not in text else []
    events = events["traceEvents"] if isinstance(events, dict) else events
    return [events[first:][:2] for first in range(len(events))]


def small_inputs(target):
    """What a target needs besides its seeds, if most of those are too long for its quick phase."""
    if target == "trace":
        return [scrap for seed in trace_inputs() for scrap in scraps(seed)]
    if target == "execution_trace":
        whole = exact_lines.execution_trace()
        ops = exact_lines.ops()["traceEvents"]
        return [files({**whole, "nodes": [node]}, [op]) for node in whole["nodes"] for op in ops]
    if target == "language":
        return "".join(language_inputs()).replace(" -", "\nop -").splitlines()
    return []


def write(folder, contents):
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(contents):
        (folder / str(number)).write_bytes(encode(content))


def lay_out(folder, target):
    """Readies a folder for the target to run in, and returns the folders of its inputs."""
    tf = tf_files
    write(folder / "samples/tfprof", [tf.GRAPH, tf.LOG, tf.step(0), tf.step(1)])
    write(folder / "samples/trace", [kineto.trace(kineto.training(4), rank) for rank in (0, 1)])
    write(folder / "seeds", SEEDS[target]())
    return folder / "seeds", FOUND / target
