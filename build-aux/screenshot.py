#!/usr/bin/python3
"""Runs a program in tmux, types keys, and saves its screen as a picture.

The README's picture is `make screenshot`. It needs tmux, Pillow and the DejaVu fonts.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
import unicodedata
from dataclasses import dataclass, replace

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
WIDTH, HEIGHT, MARGIN, FONT_SIZE = 9, 19, 8, 15
BASIC = "1d1f21 cc4b4b 5faf5f d7af3f 4f7fc8 b070c0 3fafaf c8c8c8".split()


@dataclass(frozen=True)
class Look:
    foreground: Colour
    background: Colour
    attributes: frozenset[int] = frozenset()


def palette(index: int) -> Colour:
    if index < 16:
        red, green, blue = bytes.fromhex(BASIC[index % 8])
        return red, green, blue
    if index >= 232:
        return (8 + 10 * (index - 232),) * 3
    levels = [0, 95, 135, 175, 215, 255]
    index -= 16
    return levels[index // 36], levels[index // 6 % 6], levels[index % 6]


def apply_codes(look: Look, plain: Look, codes: list[int]) -> Look:
    while codes:
        code = codes.pop(0)
        if code == 0:
            look = plain
        elif code < 10:
            look = replace(look, attributes=look.attributes | {code})
        elif code < 30:
            look = replace(look, attributes=look.attributes - {code - 20, 1 if code == 22 else 0})
        else:
            front = code // 10 in (3, 9)
            colour = plain.foreground if front else plain.background
            if code % 10 == 8:
                colour, codes = palette(codes[1]), codes[2:]
            elif code % 10 < 8:
                colour = palette(code % 10)
            look = replace(look, foreground=colour) if front else replace(look, background=colour)
    return look


def blend(a: Colour, b: Colour, share: float) -> Colour:
    red, green, blue = (round(x * share + y * (1 - share)) for x, y in zip(a, b))
    return red, green, blue


def render(screen: str, columns: int, lines: int, plain: Look) -> Image.Image:
    size = (columns * WIDTH + 2 * MARGIN, lines * HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, plain.background)
    draw = ImageDraw.Draw(image)
    fonts = [ImageFont.truetype(f"DejaVuSansMono{b}.ttf", FONT_SIZE) for b in ("", "-Bold")]
    look, x, y = plain, MARGIN, MARGIN
    for codes, glyph in re.findall(r"\x1b\[([\d;]*)m|(.)", screen, re.S):
        if not glyph:
            look = apply_codes(look, plain, [int(code or 0) for code in codes.split(";")])
            continue
        if glyph == "\n":
            x, y = MARGIN, y + HEIGHT
            continue
        ink, paper = look.foreground, look.background
        ink, paper = (paper, ink) if 7 in look.attributes else (ink, paper)
        ink = blend(ink, paper, 0.6) if 2 in look.attributes else ink
        right, bottom = x + WIDTH - 1, y + HEIGHT - 1
        draw.rectangle((x, y, right, bottom), paper)
        if "\u2581" <= glyph <= "\u2588":  # Terminals draw blocks themselves, to fill the cell.
            draw.rectangle((x, y + HEIGHT * (0x2588 - ord(glyph)) // 8, right, bottom), ink)
        elif "\u2589" <= glyph <= "\u258f":
            draw.rectangle((x, y, x + WIDTH * (0x2590 - ord(glyph)) // 8 - 1, bottom), ink)
        else:
            draw.text((x, y), glyph, ink, fonts[1 in look.attributes])
        if 4 in look.attributes:
            draw.line((x, bottom, right, bottom), ink)
        x += WIDTH * (2 if unicodedata.east_asian_width(glyph) in "WF" else 1)
    return image


def capture(command: list[str], columns: int, lines: int, keys: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        env = dict(os.environ, LC_ALL="C.UTF-8", XDG_CONFIG_HOME=folder)

        def tmux(*words: str) -> str:
            base = ["tmux", "-f", os.devnull, "-S", f"{folder}/socket"]
            return subprocess.check_output([*base, *words], env=env, text=True)

        def settled() -> str:
            screens = [""]
            while len(screens) < 60 and (not screens[-1].strip() or len(set(screens[-3:])) > 1):
                time.sleep(0.1)
                screens.append(tmux("capture-pane", "-p", "-e", "-N"))
            return screens[-1]

        size = ["-x", str(columns), "-y", str(lines)]
        tmux("new-session", "-d", *size, "env", "TERM=tmux-256color", *command)
        try:
            for key in keys:
                settled()
                tmux("send-keys", key)
            return settled()
        finally:
            tmux("kill-server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="110x30")
    parser.add_argument("--light", action="store_true", help="a terminal with a white background")
    parser.add_argument("--keys", default="", help="tmux's key names, between spaces")
    parser.add_argument("picture")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    columns, lines = map(int, args.size.split("x"))
    dark, pale = (24, 26, 30), (220, 222, 226)
    plain = Look(dark, (255, 255, 255)) if args.light else Look(pale, dark)
    screen = capture(args.command, columns, lines, args.keys.split())
    render(screen, columns, lines, plain).quantize(128).save(args.picture, optimize=True)


if __name__ == "__main__":
    main()
