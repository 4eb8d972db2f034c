"""Damage to well-formed input. Random bytes alone would seldom get past a parser's first check."""

import json
from contextlib import suppress

WORDS = [
    *(bytes([byte]) * count for byte in (0, 0x7F, 0x80, 0xFF) for count in (1, 2, 4, 8)),
    *(b"\r\n", b"\n", b'"', b"\\", b",", b"%", b"%ff", b"-1", b"1e999", b"9" * 30, b"\\ud800", b"[" * 300),
    *(b"\x00\x00\xc0\x7f", b"\x00\x00\x80\x7f", b"\xff\xff\x7f\x7f", b"\x01\x00\x00\x00"),
]
NUMBERS = [0, -1, 1, 2, 0.5, 5e-324, 1e-200, 1e-30, 10**10, 10**12, -(10**12), 1e100, 1.7e308, 2**63, 10**400]
VALUES = [
    *NUMBERS,
    *(None, True, float("nan"), float("inf"), "", " ", "x" * 70, "x" * 2000, "../..", "\0", "\n\x1b[2J", "é"),
    *("0001-01-01T00:00:00+23:59", [], {}, [[]], [None], {"": {}}, json.loads("[" * 190 + "]" * 190)),
]


def damaged(random, content, words=WORDS):
    content = bytearray(content)
    for _ in range(random.choice([1, 1, 1, 2, 5])):
        # Headers lie at the ends.
        at = random.choice([random.randint(0, len(content)), random.randrange(40), -random.randrange(1, 40)])
        at, word, span = at % (len(content) + 1), random.choice(words), random.choice([1, 2, 8, 100])
        match random.randrange(7):
            case 0 | 1 if at < len(content):
                content[at] ^= 1 << random.randrange(8)
            case 2:
                content[at : at + len(word)] = word
            case 3:
                content[at:at] = word
            case 4:
                content[at:at] = content[at : at + span] * random.choice([1, 3, 50])
            case 5:
                del content[at : at + span]
            case _:
                content[at:] = random.choice([b"", random.randbytes(span)])
    return bytes(content)


def extreme(random, value):
    """The same shape, with other numbers: in one place, or throughout one part."""
    number = random.choice(NUMBERS[:12])

    def flooded(part):
        if isinstance(part, dict):
            return {key: flooded(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(flooded, part))
        return number if type(part) in (int, float) else part

    return _somewhere(random, value, flooded)


def reshaped(random, value):
    """With one part replaced, repeated, renamed or gone."""

    def changed(part):
        if part and isinstance(part, list) and random.random() < 0.6:
            return random.choice([part[1:], part * 2, part[::-1], part[:1] * len(part)])
        if part and isinstance(part, dict) and random.random() < 0.6:
            key = random.choice(list(part))
            others = {name: item for name, item in part.items() if name != key}
            return others | random.choice([{}, {str(random.choice(VALUES))[:300]: part[key]}])
        return random.choice(VALUES)

    return _somewhere(random, value, changed)


def altered(random, value):
    return random.choice([extreme, reshaped])(random, value)


def damaged_json(random, content):
    if random.random() < 0.8:
        with suppress(ValueError):
            return json.dumps(altered(random, json.loads(content)), separators=(",", ":")).encode()
    return damaged(random, content)


def _somewhere(random, value, change):
    if not value or not isinstance(value, dict | list) or random.random() < 0.15:
        return change(value)
    copy = value.copy()
    at = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[at] = _somewhere(random, copy[at], change)
    return copy
