"""`opscope capture`, against stand-ins for JAX, TensorFlow and the TPU service."""

import gzip
import json
import os
import pty
import signal
import subprocess
import threading

from fixtures import grpc_stand_in as stand_in
from fixtures.grpc_stand_in import EMPTY, PlainServer, Server, answer, failure, jax, tensorflow
from fixtures.wire import field
from harness import OPSCOPE, Case, main

RUN = "logs/plugins/profile/run"
BUSY = failure("INTERNAL", "Another profiling session active.")
TPU = "tensorflow.TPUProfiler"


class CaptureCase(Case):
    def serve(self, *behaviours, kind=Server, **options):
        server = kind(*behaviours, **options)
        self.addCleanup(server.close)
        return server

    def arguments(self, *servers):
        hosts = ",".join(server.address for server in servers)
        return ["capture", hosts, "--logdir=logs", "--session_id=run"]

    def capture(self, server, *flags, status=0):
        return self.opscope(*self.arguments(server), "--host_name=h", *flags, status=status)

    def failed(self, server, *flags):
        """What the program said. A failed capture leaves nothing behind."""
        said = self.capture(server, *flags, status=1).stderr
        self.assertIn(server.address, said)
        self.assertEqual(list(self.folder.iterdir()), [])
        return said

    def saved(self):
        return sorted(path.name for path in (self.folder / RUN).iterdir())

    def content(self, name):
        return (self.folder / RUN / name).read_bytes()

    def steps(self, *flags):
        return [step["step"] for step in self.json("info", "logs", *flags)["steps"]]


class Frameworks(CaptureCase):
    def test_jax_sends_the_profile(self):
        done = self.capture(self.serve(jax))
        self.assertIn(f"Saved in {RUN}", done.stderr)
        self.assertEqual(self.saved(), ["h.xplane.pb"])
        self.assertEqual(self.content("h.xplane.pb"), stand_in.xspace("h"))
        self.assertEqual(self.steps(), [1, 2, 3])

    def test_tensorflow_writes_the_profile(self):
        self.capture(self.serve(tensorflow))
        self.assertEqual(self.saved(), ["h.xplane.pb"])
        self.assertEqual(self.steps(), [1, 2, 3])

    def test_a_profile_under_another_root_is_copied(self):
        self.capture(self.serve(tensorflow), f"--repository_root={self.folder}/theirs")
        self.assertEqual(self.content("h.xplane.pb"), stand_in.xspace("h"))
        self.assertTrue((self.folder / "theirs/run/h.xplane.pb").exists())

    def test_a_profile_that_stays_on_the_server(self):
        said = self.failed(self.serve(answer(b"")), f"--repository_root={self.folder}/far")
        self.assertIn(f"on the server, as {self.folder}/far/run/h.xplane.pb", said)

    def test_an_answer_larger_than_the_windows(self):
        space = stand_in.xspace("h") + field(99, bytes(40 << 20))
        self.capture(self.serve(answer(field(8, space))))
        self.assertTrue(self.content("h.xplane.pb") == space)

    def test_default_request(self):
        server = self.serve(jax)
        self.opscope("capture", f"grpc://{server.address}")
        (run,) = (self.folder / "opscope-logs/plugins/profile").iterdir()
        self.assertRegex(run.name, r"^\d{4}-\d\d-\d\d_\d\d:\d\d:\d\d$")
        (request,) = server.requests
        options = stand_in.decode(request.pop(4)[0])
        self.assertEqual(options, {1: [1], 2: [2], 3: [1], 4: [0], 5: [1], 7: [1], 9: [2000]})
        expected = {
            1: [2000],
            2: [1000000],
            3: [b"input_pipeline", b"overview_page"],
            5: [bytes(run.parent.resolve())],
            6: [run.name.encode()],
            7: [server.address.replace(":", "_").encode()],
            9: [1],
        }
        self.assertEqual(request, expected)

    def test_each_capture_has_its_own_folder(self):
        server = self.serve(jax)
        for _ in range(3):
            self.opscope("capture", server.address, "--logdir=logs")
        self.assertEqual(len(list(self.folder.glob("logs/plugins/profile/*/*.xplane.pb"))), 3)

    def test_an_earlier_run_is_kept(self):
        self.write(f"{RUN}/h.xplane.pb", "earlier")
        self.assertIn("--session_id", self.capture(self.serve(jax), status=1).stderr)
        self.assertEqual(self.content("h.xplane.pb"), b"earlier")

    def test_hosts_are_captured_together_and_one_may_fail(self):
        both = threading.Barrier(2, timeout=60)

        def together(behaviour):
            return lambda *call: (both.wait(), behaviour(*call))[1]

        servers = [self.serve(together(jax)), self.serve(together(tensorflow))]
        dead = self.serve(None, kind=PlainServer)
        idle = self.serve(lambda *call: tensorflow(*call, steps=0))
        said = self.refused(*self.arguments(dead, *servers, idle))
        self.assertIn("the profile lacks 1 host\n", said)
        self.assertIn(f"{dead.address}: nothing is listening", said)
        self.assertIn(f"{idle.address}: nothing ran", said)
        self.assertEqual(len(self.saved()), 2)
        for rank in (0, 1):
            rows = self.rows("op", "logs", f"--rank={rank}", "--select=micros")
            self.assertEqual(rows["MatMul"]["micros"], 40)


class Tpu(CaptureCase):
    def test_files(self):
        self.capture(self.serve(answer(stand_in.tpu_response()), service=TPU))
        names = ["op_profile.json", "overview_page.json", "response.pb", "trace", "trace.json.gz"]
        self.assertEqual(self.saved(), [f"h.{name}" for name in names])
        self.assertEqual(self.content("h.response.pb"), stand_in.tpu_response())
        self.assertEqual(self.content("h.trace"), stand_in.tpu_trace())
        self.assertEqual(self.content("h.overview_page.json"), b"[1]")

    def test_the_folder_counts_nothing_twice(self):
        self.capture(self.serve(answer(stand_in.tpu_response()), service=TPU))
        whole = self.table("op", f"{RUN}/h.response.pb", "--select=micros")
        self.assertEqual(whole[0]["total_micros"], 2.5)
        self.assertEqual(self.table("op", "logs", "--select=micros"), whole)

    def test_trace_as_json(self):
        self.capture(self.serve(answer(stand_in.tpu_response()), service=TPU))
        events = json.loads(gzip.decompress(self.content("h.trace.json.gz")))["traceEvents"]
        place, args = {"pid": 1, "tid": 2}, {"long_name": "fusion.1 = f32[8]"}
        expected = [
            {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:TPU:0"}},
            {"ph": "M", **place, "name": "thread_name", "args": {"name": "XLA Ops"}},
            {"ph": "X", **place, "name": "fusion.1", "ts": 1, "dur": 2.5, "args": args},
            {"ph": "i", **place, "name": 'a "mark"', "ts": 4.000001, "s": "t"},
            {},
        ]
        self.assertEqual(events, expected)

    def test_op_profile_as_json(self):
        self.capture(self.serve(answer(stand_in.tpu_response()), service=TPU))
        root = json.loads(self.content("h.op_profile.json"))["byCategory"]
        self.assertEqual(root["name"], "by_category")
        metrics = {"time": 1, "flops": 0.25, "rawTime": 2500000, "rawFlops": 0}
        self.assertEqual({key: root["metrics"][key] for key in metrics}, metrics)
        (category,) = root["children"]
        (op,) = category["children"]
        self.assertEqual(category["category"], {})
        self.assertEqual((op["xla"]["provenance"], op["children"]), ("dense/MatMul", []))

    def test_flags(self):
        server = self.serve(answer(stand_in.tpu_response()), service=TPU)
        self.opscope(
            *("capture", f"--service_addr={server.address}", "--logdir", "logs"),
            *("--duration_ms=70", "--include_dataset_ops=false", "--max_events=5", "--tools=a,b"),
            *("--tool_options=a:json:save,b:proto", "--repository_root=gs://bucket"),
            *("--session_id=run", "--host_name=h"),
        )
        (request,) = server.requests
        self.assertEqual(stand_in.decode(request[4][0])[1], [0])
        self.assertEqual(
            [request[number] for number in (1, 2, 3, 5, 6, 7)],
            [[70], [5], [b"a", b"b"], [b"gs://bucket"], [b"run"], [b"h"]],
        )
        options = [
            field(1, "a") + field(2, field(2, "json"), field(3, 1)),
            field(1, "b") + field(2, field(2, "proto"), field(3, 0)),
        ]
        self.assertEqual(request[8], options)

    def test_an_empty_trace_is_tried_again(self):
        nothing = answer(field(4, stand_in.tpu_op_profile()))
        server = self.serve(nothing, answer(EMPTY), answer(stand_in.tpu_response()), service=TPU)
        self.assertIn("nothing ran in 2 attempts", self.failed(server, "--num_tracing_attempts=2"))
        server.requests.clear()
        self.capture(server)
        self.assertEqual(len(server.requests), 3)

    def test_names_from_the_server_stay_in_the_folder(self):
        names = ["../../up", "/rooted", "", "a\0b", "\x1b[2J", "x" * 999, "trace", "response.pb"]
        data = stand_in.tpu_response() + b"".join(stand_in.tool(name, "!") for name in names)
        self.capture(self.serve(answer(data), service=TPU))
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        self.assertEqual({path.parent for path in files}, {self.folder / RUN})
        for path in files:
            self.assertRegex(path.name, r"^h\.[\w.-]+$")
        self.assertEqual(self.content("h..._.._up"), b"!")
        self.assertEqual(self.content("h.trace"), stand_in.tpu_trace())
        self.assertEqual(self.content("h.response.pb"), data)


class Failures(CaptureCase):
    def test_busy_for_a_moment(self):
        self.capture(self.serve(BUSY, jax))
        self.assertEqual(self.saved(), ["h.xplane.pb"])

    def test_statuses(self):
        cases = [
            (BUSY, "another capture is running"),
            (failure("DEADLINE_EXCEEDED", "Deadline Exceeded"), "lower --duration_ms"),
            (failure("INTERNAL", "/é is not a directory"), "/é is not a directory; give a"),
            (failure("INTERNAL"), "refused the request with gRPC status 13"),
            (failure("UNKNOWN", "Missing :te header\x1b"), "says: Missing :te header\\x1b"),
            (answer(EMPTY + field(8, stand_in.xspace("h", 0))), "nothing ran in 3 attempts"),
            (answer(field(8, "cut")[:-1]), "the answer is damaged"),
        ]
        for behaviour, message in cases:
            with self.subTest(message):
                self.assertIn(message, self.failed(self.serve(behaviour)))

    def test_another_service(self):
        self.assertIn("has no profiler", self.failed(self.serve(jax, service="other.Service")))

    def test_connections(self):
        settings = b"\0\0\0\4\0\0\0\0\0"
        cases = [
            (None, "jax.profiler.start_server("),
            (b"HTTP/1.1 400 Bad Request\r\n\r\n", "no gRPC server"),
            (b"", "no gRPC server"),
            (settings, "the job went away"),
        ]
        for data, message in cases:
            with self.subTest(message):
                self.assertIn(message, self.failed(self.serve(data, kind=PlainServer)))

    def test_every_host_fails(self):
        servers = [self.serve(None, kind=PlainServer) for _ in range(2)]
        said = self.refused(*self.arguments(*servers))
        self.assertEqual(said.count("nothing is listening"), 2)

    def test_a_log_folder_that_cannot_be_made(self):
        server = self.serve(jax)
        self.write("logs", "a file")
        self.assertIn("give another --logdir", self.capture(server, status=1).stderr)
        self.assertEqual(server.requests, [])

    def test_usage(self):
        server = self.serve(jax)
        address = server.address
        cases = [
            ([], "HOST:PORT"),
            (["localhost"], "is not HOST:PORT"),
            (["localhost:65536"], "is not HOST:PORT"),
            ([f"{address},{address}"], "named twice"),
            ([address, "--duration_ms=0"], "from 1 to"),
            ([address, "--include_dataset_ops=maybe"], "true or false"),
            ([address, "--tool_options=a"], "TOOL:FORMAT"),
            ([address, "--session_id=../x"], "plain name"),
            ([address, "--logdir=gs://bucket"], "--repository_root"),
        ]
        for arguments, message in cases:
            with self.subTest(arguments):
                self.assertIn(message, self.refused("capture", *arguments, status=2))
        self.assertEqual((server.requests, list(self.folder.iterdir())), ([], []))


class Interrupts(CaptureCase):
    def start(self, server, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            [OPSCOPE, *self.arguments(server), "--host_name=h", "--duration_ms=100000"],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.assertTrue(server.called.wait(60))
        return process

    def test_the_first_keeps_the_data(self):
        server = self.serve(lambda *call: server.told_to_end.wait(60) and jax(*call))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start(server, stderr=terminal)
        os.close(terminal)
        shown = b""
        while b"s left" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 0)
        self.assertEqual((server.ended, self.saved()), ([b"run"], ["h.xplane.pb"]))

    def test_the_second_abandons_it(self):
        over = threading.Event()
        server = self.serve(lambda *call: over.wait(60) and b"")
        self.addCleanup(over.set)
        process = self.start(server)
        process.send_signal(signal.SIGINT)
        self.assertTrue(server.told_to_end.wait(60))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 1)
        self.assertIn(b"abandoned", process.stderr.read())
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    main()
