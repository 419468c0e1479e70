"""Decodes the `mappings` of a source map, as ECMA-426 defines them."""

import string
from collections.abc import Iterator
from typing import NamedTuple

_ALPHABET = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
_DIGITS = {character: value for value, character in enumerate(_ALPHABET)}


class Mapping(NamedTuple):
    """A place in compiled text, and the place in a source that it came from. All count from 0."""

    compiled_line: int
    compiled_column: int
    source: int
    line: int
    column: int


def decode_mappings(mappings: str) -> Iterator[Mapping]:
    """Yield each mapping that has a source. Raises KeyError for a character that is not valid."""
    source = line = column = 0
    for compiled_line, segments in enumerate(mappings.split(";")):
        compiled_column = 0
        for segment in filter(None, segments.split(",")):
            steps = list(_decode_numbers(segment))
            compiled_column += steps[0]
            if len(steps) >= 4:
                source, line, column = source + steps[1], line + steps[2], column + steps[3]
                yield Mapping(compiled_line, compiled_column, source, line, column)


def _decode_numbers(segment: str) -> Iterator[int]:
    """Each digit has five bits and a flag that more follow. A number's lowest bit is its sign."""
    value = shift = 0
    for character in segment:
        digit = _DIGITS[character]
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
