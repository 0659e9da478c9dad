"""A number of bytes, as people write it."""

import re
from decimal import Decimal

_SIZE = re.compile(r"([0-9]{1,16}(?:\.[0-9]{1,16})?) ?(?:([kmgt])(i?))?b?")


def parse_bytes(typed: str) -> int:
    shape = _SIZE.fullmatch(typed.strip().lower())
    if shape is None or ("." in typed and not shape[2]):
        raise ValueError("must be whole bytes, or a size such as 10MB or 1GiB")
    number, prefix, binary = shape.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return int(Decimal(number) * (1024 if binary else 1000) ** power)
