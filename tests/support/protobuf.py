"""The wire format of Protocol Buffers, for files that tests make up or take apart."""

from collections import defaultdict


def varint(number):
    number %= 1 << 64
    coded = bytearray()
    while number >= 0x80:
        coded.append(number & 0x7f | 0x80)
        number >>= 7
    return bytes([*coded, number])


def field(number, *values):
    """Once for each value: a number, a text, or the bytes of a message."""
    coded = b""
    for value in values:
        if isinstance(value, int):
            coded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            coded += varint(number << 3 | 2) + varint(len(data)) + data
    return coded


def message(*values):
    """Of the fields 1, 2, 3 and so on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class Fields:
    """A message's values by field number: all(), or the last with [], which is 0 if absent."""

    def __init__(self, data):
        self.values = defaultdict(list)
        stream = iter(data or b"")
        while tag := self.read_varint(stream):
            value = self.read_varint(stream)
            assert tag & 7 in (0, 2)
            if tag & 7:
                value = bytes(next(stream) for _ in range(value))
            self.values[tag >> 3].append(value)

    @staticmethod
    def read_varint(stream):
        number = 0
        for index, byte in enumerate(stream):
            number |= (byte & 0x7f) << 7 * index
            if byte < 0x80:
                break
        return number

    def all(self, number):
        return self.values[number]

    def __getitem__(self, number):
        return self.values[number][-1] if self.values[number] else 0
