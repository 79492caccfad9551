"""Checkpoints: values, names, partitions and damage."""

import struct

import harness
from fixtures import tf_files as tf
from fixtures.tf_checkpoint import FLOAT, Checkpoint, floats
from fixtures.wire import field

VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
SHOW_VALUES = ["scope", "--checkpoint_path=ckpt", "--select=tensor_value"]


class Checkpoints(harness.Case):
    def value(self, checkpoint, name="v"):
        checkpoint.write(self)
        text = self.opscope(*SHOW_VALUES, "--show_name_regexes=" + name).stdout
        return text.split(f"  {name} ()\n")[1]

    def test_every_dtype(self):
        for dtype, layout, numbers, expected in [
            (1, "2f", (1234567.875, -0.5), "1234567.88 -0.50"),
            (2, "2d", (1e10, float("inf")), "10000000000.00 inf"),
            (3, "2i", (-(2**31), 7), "-2147483648 7"),
            (4, "2B", (0, 255), "0 255"),
            (5, "2h", (-300, 300), "-300 300"),
            (6, "2b", (-128, 127), "-128 127"),
            (8, "4f", (1, -2, 0, 0.5), "1.00-2.00j 0.00+0.50j"),
            (9, "2q", (-(2**63), 2**63 - 1), "-9223372036854775808 9223372036854775807"),
            (10, "2?", (True, False), "1 0"),
            (14, "2H", (0x3FC0, 0xC120), "1.50 -10.00"),
            (17, "2H", (1, 65535), "1 65535"),
            (18, "4d", (1, 2, -3, -4), "1.00+2.00j -3.00-4.00j"),
            (19, "2e", (-65504, 0.25), "-65504.00 0.25"),
            (22, "2I", (0, 2**32 - 1), "0 4294967295"),
            (23, "2Q", (0, 2**64 - 1), "0 18446744073709551615"),
        ]:
            with self.subTest(dtype=dtype):
                checkpoint = Checkpoint().add("v", dtype, [2], struct.pack("<" + layout, *numbers))
                self.assertEqual(self.value(checkpoint), f"[{expected} ],\n")

    def test_strings_stay_text(self):
        checkpoint = Checkpoint().add_strings("v", [3], b"", b"a\x1b[2J\n", "é".encode())
        self.assertEqual(self.value(checkpoint), "['' 'a\\x1b[2J\\x0a' 'é' ],\n")

    def test_scalars_and_empty_tensors(self):
        self.assertEqual(self.value(Checkpoint().add("v", FLOAT, [], floats(2))), "[2.00 ],\n")
        self.assertEqual(self.value(Checkpoint().add("v", FLOAT, [2, 0], b"")), "[[],\n[],\n],\n")

    def test_data_that_starts_like_gzip(self):
        self.assertEqual(self.value(Checkpoint().add("v", 4, [2], b"\x1f\x8b")), "[31 139 ],\n")

    def test_long_values_are_cut(self):
        text = self.value(Checkpoint().add("v", 4, [6000], bytes(6000)))
        self.assertEqual(text, ("[" + "0 " * 6000)[:10000] + "],\n...omitted from display\n\n")

    def test_partitions_in_two_shards(self):
        text = self.value(Checkpoint(shards=2).add_columns("v", 2, [75, 1, 2]))
        rows = ["[" + "".join(f"{r * 78 + c}.00 " for c in range(78)) + "],\n" for r in range(2)]
        self.assertEqual(text, "[" + "".join(rows) + "],\n")

    def test_parts_are_checkpoint_variables(self):
        Checkpoint().add_columns("v", 1, [2]).add("w", FLOAT, [1], floats(1)).write(self)
        names = ["v/part_0", "v/part_x", "w", "w/part_0"]
        self.write("g", b"".join(tf.node(name, "VariableV2", sizes=[1]) for name in names))
        account = "--account_type_regexes=_checkpoint_variables"
        rows = self.rows("scope", "g", "ckpt.index", account, "--select=params")
        self.assertEqual({name for name in rows if rows[name]["params"]}, {"v/part_0", "w"})

    def test_tensorflow_2_names(self):
        checkpoint, objects = Checkpoint(), b""
        for key, own in [
            ("net/a..b/kernel", "dense/kernel"),
            ("net/a..b/kernel/.OPTIMIZER_SLOT/adam/m", "dense/kernel/m"),
            ("variables/0", "model/bias"),
            ("variables/1", "Variable"),
        ]:
            checkpoint.add(key + VALUE, FLOAT, [2], floats(1, 2))
            objects += field(1, field(2, field(2, own), field(3, key + VALUE)))
        checkpoint.add_strings("_CHECKPOINTABLE_OBJECT_GRAPH", [], objects + field(9, bytes(20000)))
        self.assertEqual(self.value(checkpoint, "model/bias"), "[1.00 2.00 ],\n")
        rows = self.rows("scope", "ckpt.index", "--select=params")
        self.assertEqual(
            {name for name in rows if rows[name]["params"]},
            {"net/a.b/kernel", "net/a.b/kernel/adam/m", "model/bias", "variables/1"},
        )
        self.assertEqual(self.json("info", "ckpt.index")["format"], "checkpoint")

    def test_only_shown_tensors_are_read(self):
        checkpoint = Checkpoint().add("v", FLOAT, [1], floats(3))
        checkpoint.add("huge", FLOAT, [25 * 10**9], b"", size=10**11)
        self.assertEqual(self.value(checkpoint), "[3.00 ],\n")
        self.assertRegex(self.refused(*SHOW_VALUES), "ckpt.data-00000.*byte 4: tensor huge: .*cut")

    def test_damage(self):
        Checkpoint().add("v", FLOAT, [1], floats(1), checksum=b"oops").write(self)
        self.assertIn("tensor v: it fails its checksum", self.refused(*SHOW_VALUES))
        Checkpoint().add("v", FLOAT, [2], floats(1)).write(self)
        self.assertIn("does not fit its shape", self.refused(*SHOW_VALUES))
        index = (self.folder / "ckpt.index").read_bytes()
        self.write("ckpt.index", index.replace(b"v", b"w", 1))
        self.assertIn("ckpt.index: byte 0: a block of the index fails", self.refused(*SHOW_VALUES))
        self.write("ckpt.index", index[:-9])
        self.assertIn("cut short", self.refused(*SHOW_VALUES))

    def test_missing_slice(self):
        checkpoint = Checkpoint().add_columns("v", 1, [1, 1])
        del checkpoint.entries[max(key for key in checkpoint.entries if key[:1] == b"\0")]
        checkpoint.write(self)
        self.assertIn("slices do not make up the whole", self.refused(*SHOW_VALUES))

    def test_missing_data_leaves_the_shapes(self):
        Checkpoint().add("v", FLOAT, [3, 1], floats(1, 2, 3)).write(self)
        (self.folder / "ckpt.data-00000-of-00001").unlink()
        done = self.opscope("scope", "--checkpoint_path=ckpt", "--select=params")
        self.assertIn("v (3x1, 3/3 params)", done.stdout)
        self.assertIn("ckpt.data-00000-of-00001", done.stderr)

    def test_snappy_is_refused_by_name(self):
        Checkpoint().add("v", FLOAT, [1], floats(1)).write(self, compression=1)
        self.assertIn("Snappy", self.refused(*SHOW_VALUES))

    def test_data_is_never_overwritten(self):
        Checkpoint().add("v", FLOAT, [1], floats(1)).write(self)
        self.refused(*SHOW_VALUES, "--output=file:outfile=ckpt.data-00000-of-00001")
        self.assertEqual((self.folder / "ckpt.data-00000-of-00001").read_bytes(), floats(1))


if __name__ == "__main__":
    harness.main()
