"""`sonde-collector record`, and its file as docs/stream.md describes it."""

import copy
import struct
import zlib
from dataclasses import dataclass

SAMPLES, FILES = 1, 3
START, DATA, END = 81, 83, 85
BINARY, DEBUG_FILE, KERNEL_SYMBOLS = 0, 1, 2
HEADER = struct.Struct("<4sBBBxIII")


def collectors_of(build_tree):
    """A sanitized tree lies inside the tree whose collectors it embeds."""
    return next(tree / "collectors" for tree in (build_tree, build_tree.parent)
                if (tree / "collectors").is_dir())


def runner_for(sonde, collector):
    """Runs the collector as `sonde` runs Sonde, in the same directory."""
    runner = copy.copy(sonde)
    runner.binary = collector
    return runner


def imported(sonde, path, *options):
    before = sonde.results()
    sonde.run("import", path, *options)
    [name] = set(sonde.results()) - set(before)
    return sonde.result(name)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def blob(data):
    return varint(len(data)) + data


@dataclass
class Chunk:
    channel: int
    sequence: int
    payload: bytes
    flags: int = 0
    codec: int = 0
    raw_size: int = 0

    def __bytes__(self):
        size = len(self.payload)
        header = HEADER.pack(b"\xd3SND", self.channel, self.codec, self.flags, self.sequence, size,
                             self.raw_size if self.codec else size)
        return header + struct.pack("<I", zlib.crc32(header + self.payload)) + self.payload


def chunks_of(data):
    """Of a file that has no damage."""
    chunks, offset = [], 0
    while offset < len(data):
        _, channel, codec, flags, sequence, size, raw_size = HEADER.unpack_from(data, offset)
        end = offset + HEADER.size + 4 + size
        chunks.append(Chunk(channel, sequence, data[end - size:end], flags, codec, raw_size))
        assert bytes(chunks[-1]) == data[offset:end]
        offset = end
    return chunks


def carried(path, build_id, content, role=BINARY):
    """The records of one file."""
    start = varint(role) + blob(path.encode()) + varint(1) + blob(bytes.fromhex(build_id))
    return [(START, start), (DATA, content), (END, varint(len(content)))]


def files_channel(records):
    return b"".join(bytes(Chunk(FILES, sequence, varint(tag) + blob(body)))
                    for sequence, (tag, body) in enumerate(records))
