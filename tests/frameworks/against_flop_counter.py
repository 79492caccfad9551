"""Our FLOPs against PyTorch's FlopCounterMode, on models that are recorded here."""

import contextlib
import io
import json
import unittest

import opscope
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


def counted(step):
    with FlopCounterMode(display=False) as counter:
        step()
    return counter.get_total_flops()


def recorded(step):
    """The FLOPs of the categories that the counter knows."""
    with torch.profiler.profile(record_shapes=True) as profile:
        step()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        opscope.explore(profile, "op", "--output=json", "--select=float_ops", "--group_by=category")
    rows = json.loads(printed.getvalue())["root"]["children"]
    return sum(r["float_ops"] for r in rows if r["name"] in ("matmul", "convolution", "attention"))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 8, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.ConvTranspose2d(8, 16, 2, stride=2),
            nn.Conv2d(16, 32, (3, 5), dilation=(2, 1), stride=3),
        )
        self.block = nn.TransformerEncoderLayer(32, 4, 64, dropout=0, batch_first=True)
        self.head = nn.Linear(32, 10)

    def forward(self, images):
        return self.head(self.block(self.stem(images).flatten(2).transpose(1, 2)))


class Flops(unittest.TestCase):
    def setUp(self):
        self.model, self.images = Net(), torch.ones(2, 3, 20, 20)

    def train(self):
        self.model(self.images).float().sum().backward()

    def test_a_training_step(self):
        # The counter has no formula for the CPU's fused attention, so it gets the unfused one.
        with sdpa_kernel(SDPBackend.MATH):
            wanted = counted(self.train)
            self.assertGreater(wanted, 10**6)
            self.assertEqual(recorded(self.train), wanted)

    def test_autocast_and_the_counter_itself_add_nothing(self):
        with sdpa_kernel(SDPBackend.MATH), torch.autocast("cpu"):
            self.assertEqual(recorded(lambda: counted(self.train)), counted(self.train))

    def test_fused_attention_forward(self):
        q, k, v = torch.ones(2, 4, 12, 16), torch.ones(2, 4, 20, 16), torch.ones(2, 4, 20, 16)

        def attend():
            nn.functional.scaled_dot_product_attention(q, k, v)

        with sdpa_kernel(SDPBackend.MATH):
            wanted = counted(attend)
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            self.assertEqual(recorded(attend), wanted)


if __name__ == "__main__":
    unittest.main()
