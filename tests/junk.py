"""The one seeded mutator, for every reader of outside input."""

import json
import random

SEED = 1  # try others to explore
NUMBERS = [0, -1, 0.5, 1e-9, 10**14, 1e308, 10**400, float("nan"), float("inf")]
TEXTS = ["", " ", "=", "../", "a\0b", "\ud800", "²", "[", "x" * 300, "9" * 5000, "http://[", "{{a}}"]
DATES = ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "Fri, 31 Dec 9999 23:59:59 -2300"]
JUNK = [None, True, *NUMBERS, *TEXTS, *DATES, [], [None], [[]], ["x"], {}, [{}], {"type": []}, {"\ud800": 1}]
BOMB = "transcriber:\n  a0: &a0 [x, x, x, x]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
MARKS = [bytes([each]) for each in b"0129:-+/\"',;\r\n\t\0\xffTZ <>&*[]{}!#"]


def mutants(values, count):
    """Copies in which a few slots are gone, or hold junk or a value from elsewhere in the copy."""
    chance, texts = random.Random(SEED), [json.dumps(each) for each in values]
    for _ in range(count):
        mutant = json.loads(chance.choice(texts))
        slots = list(_slots(mutant))
        for container, key in chance.sample(slots, min(chance.randint(1, 3 + len(slots) // 50), len(slots))):
            donor, donor_key = chance.choice(slots)
            is_there = isinstance(donor, list) or donor_key in donor
            value = donor[donor_key] if is_there and chance.random() < 0.2 else chance.choice(JUNK)
            container[key] = json.loads(json.dumps(value))
            if isinstance(container, dict) and chance.random() < 0.1:
                del container[key]
        yield mutant


def damaged(files, count):
    """Copies in which a few runs of bytes have given way to a mark, junk or a run from elsewhere."""
    chance = random.Random(SEED)
    words = [str(each).encode(errors="surrogatepass") for each in JUNK]
    for _ in range(count):
        content = bytearray(chance.choice(files))
        for _ in range(chance.randint(1, 4)):
            at, source = (chance.randrange(len(content) + 1) for _ in range(2))
            new = chance.choice([*chance.sample(MARKS, 3), chance.choice(words), content[source:][:30]])
            content[at : at + chance.choice([0, 1, 1, 10])] = new
        yield bytes(content)


def _slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])
