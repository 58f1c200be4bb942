"""Seeded damage to files: to their bytes, and to one value of a file that stays well formed."""

import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import yaml

MARKS = [bytes([mark]) for mark in b'",;:\n\t\0 #[]{}<>&*!x-9.e\xff']
WORDS = ["", "x", "-1", "0", "1e999", "nan", "0 0 0", "1 2", "1e300 0 0", "-1 -1 -1", "\u00e9", "../x", "base", "fixed"]
VALUES = [None, True, -1, 0, 10**30, 1e300, float("nan"), "", "x", "\0", [], [[]], [1, "x"], [0, 0, 0], {}, {"x": 1}]
ARRAYS = [np.zeros(0), np.nan, -1, 1e300, "", "x", "[]", '{"x": 1}', b"\xff", np.zeros((2, 0, 3)), np.ones(3, complex)]


def in_bytes(content, random):
    place = random.randrange(len(content))
    span = random.choice([0, 1, 1, 8, 200])
    return random.choice(
        [
            content[:place],
            content[:place] + content[place + span + 1 :],
            content[: place + span] + content[place:],
            content[:place] + random.randbytes(span) + content[place + span :],
            *[content[:place] + random.choice(MARKS) + content[place + span :]] * 3,
        ]
    )


def _in_data(data, random):
    def places(nest):
        keys = nest if isinstance(nest, dict) else range(min(len(nest), 3))
        for key in keys:
            yield nest, key
            if isinstance(nest[key], dict | list):
                yield from places(nest[key])

    nest, key = random.choice(list(places(data)))
    if random.random() < 0.2:
        del nest[key]
    else:
        nest[key] = random.choice(VALUES)
    return data


def in_yaml(content, random):
    return yaml.dump(_in_data(yaml.load(content, yaml.CSafeLoader), random), Dumper=yaml.CSafeDumper).encode()


def in_json(content, random):
    return json.dumps(_in_data(json.loads(content), random)).encode()


def in_cells(content, random):
    word = random.choice(list(re.finditer(rb"[\w.-]+", content)))
    return content[: word.start()] + random.choice(WORDS).encode() + content[word.end() :]


def in_xml(content, random):
    root = ElementTree.fromstring(content)
    element = random.choice([one for one in root.iter() if one.attrib])
    if random.random() < 0.3:
        element.clear()
    else:
        element.set(random.choice(list(element.attrib)), random.choice(WORDS))
    return ElementTree.tostring(root)


def in_npz(content, random):
    entries = dict(np.load(io.BytesIO(content)))
    old = entries.pop(key := random.choice(list(entries)))
    if old.ndim == 0 and re.match(r'\{"', str(old)) and random.random() < 0.8:
        entries[key] = in_json(str(old), random).decode()
    elif random.random() < 0.9:
        entries[key] = random.choice([*ARRAYS, old[None], old.ravel(), old.ravel()[1:], old.T, np.zeros_like(old)])
    np.savez(stream := io.BytesIO(), **entries)
    return stream.getvalue()
