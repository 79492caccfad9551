"""Trains a small transformer to predict the next token."""
# mypy: allow-subclassing-any

import random

import torch
import torch.nn.functional as F
from torch import Tensor, nn

BATCH, LENGTH, VOCABULARY = 8, 64, 256
WIDTH, HIDDEN, HEADS, BLOCKS = 64, 512, 4, 2
KEEP, STEPS = 0.1, 12


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inputs = nn.Linear(WIDTH, 3 * WIDTH)
        self.output = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        heads = self.inputs(x).view(BATCH, LENGTH, 3 * HEADS, -1).transpose(1, 2)
        mixed = F.scaled_dot_product_attention(*heads.chunk(3, 1), is_causal=True)
        return self.output(mixed.transpose(1, 2).flatten(2))


class SparseMlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up = nn.Linear(WIDTH, HIDDEN)
        self.down = nn.Linear(HIDDEN, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        """Lets only the strongest activations through."""
        x = F.gelu(self.up(x))
        ranked = x.detach().sort(descending=True).values
        least = ranked[..., int(KEEP * HIDDEN), None]
        return self.down(x * (x > least))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention, self.mlp = Attention(), SparseMlp()

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(F.layer_norm(x, [WIDTH]))
        return x + self.mlp(F.layer_norm(x, [WIDTH]))


def next_batch(text: str) -> Tensor:
    starts = random.sample(range(len(text) - LENGTH - 1), BATCH)
    tokens = [ord(letter) % VOCABULARY for letter in text]
    return torch.tensor([tokens[at : at + LENGTH + 1] for at in starts])


def main() -> None:
    torch.set_num_threads(1)
    text = "the quick brown fox jumps over the lazy dog. " * 3000
    blocks = [Block() for _ in range(BLOCKS)]
    model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *blocks, nn.Linear(WIDTH, VOCABULARY))
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True)
    for _ in range(STEPS):
        batch = next_batch(text)
        logits = model(batch[:, :-1])
        loss = F.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


if __name__ == "__main__":
    main()
