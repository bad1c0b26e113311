"""A capture as a collector on Windows would write it, made from docs/stream.md alone."""

import struct
import uuid
from dataclasses import dataclass

from .standalone import SAMPLES, Chunk, blob, varint

HEADER, PROPERTY, EVENT, MODULE, PROCESS, THREAD, MAPPING, SAMPLE = 1, 2, 5, 7, 9, 11, 13, 15
END, MODULE_NAME = 26, 32
FILE, KERNEL, DRIVER = 0, 3, 4
X86_64, PE, NANOSECONDS, RAW_WORD, END_OF_LIST = 1, 4, 1, 7, 0
HAS_CPU, HAS_KERNEL_CHAIN, HAS_USER_CHAIN = 1, 4, 8
PERIOD_NS = 1_000_000
# Every image has one executable section, which lies elsewhere in the file than in memory.
TEXT_OFFSET, TEXT_RVA, TEXT_SIZE, FUNCTION_SIZE = 0x400, 0x1000, 0x8000, 0x100


@dataclass(frozen=True)
class Image:
    path: str
    guid: str
    base: int
    functions: tuple = ()
    age: int = 1
    kind: int = FILE

    @property
    def identity(self):
        return uuid.UUID(self.guid).bytes_le + struct.pack("<I", self.age)

    def at(self, function=None):
        """A run-time address in that function, or else in code that has no name."""
        place = self.functions.index(function) if function else len(self.functions)
        return self.base + TEXT_RVA + place * FUNCTION_SIZE + 0x10


def record(tag, *fields):
    """A field is a number, a text, or bytes that are coded already."""
    return varint(tag) + blob(b"".join(
        varint(field) if isinstance(field, int) else blob(field.encode()) if isinstance(field, str)
        else field for field in fields))


def delta(number):
    signed = (number + 2**63) % 2**64 - 2**63
    return varint(2 * signed if signed >= 0 else -2 * signed - 1)


def chain(addresses):
    words = b"".join(varint(RAW_WORD) + delta(address) for address in addresses)
    return words + varint(END_OF_LIST)


def capture(processes, kernel, stacks):
    """`processes` has the images of each, its program first. A stack is (process, addresses from
    the outermost in, samples); the addresses of the upper half are the kernel's."""
    records = [record(HEADER, 1, "made up", "windows", "qpc", "little", 1, 0),
               record(PROPERTY, "analysis", "hotspots"), record(PROPERTY, "arch", "x86_64"),
               record(PROPERTY, "kernel", "10.0.22631"), record(PROPERTY, "hostname", "DESK-7"),
               record(PROPERTY, "command", f'"{processes[0][0].path}" /level:2'),
               record(PROPERTY, "cpu_count", "1"),
               record(EVENT, 0, "cpu-clock", NANOSECONDS, 0, PERIOD_NS)]
    module = 0
    for process, images in enumerate([kernel, *processes]):
        records.append(record(PROCESS, process, 4 + 4000 * process,
                              images[0].path.rpartition("\\")[2]))
        if process:
            records.append(record(THREAD, process, process, 8 + 4000 * process, "main", 0))
        for image in images:
            module += 1
            records += [record(MODULE, module, image.kind, X86_64, image.path, PE,
                               blob(image.identity), 1, TEXT_OFFSET, TEXT_RVA, TEXT_SIZE, 0),
                        record(MAPPING, process, module, image.base + TEXT_RVA, TEXT_SIZE,
                               TEXT_OFFSET)]
            records += [record(MODULE_NAME, module, TEXT_OFFSET + place * FUNCTION_SIZE,
                               FUNCTION_SIZE, name) for place, name in enumerate(image.functions)]
    for process, addresses, samples in stacks:
        user = [address for address in reversed(addresses) if address < 2**63]
        system = [address for address in reversed(addresses) if address >= 2**63]
        flags = HAS_CPU | HAS_USER_CHAIN | (HAS_KERNEL_CHAIN if system else 0)
        records += [record(SAMPLE, flags, process + 1, delta(PERIOD_NS), 0,
                           chain(system) if system else b"", chain(user))] * samples
    records.append(record(END, sum(samples for *_, samples in stacks) * PERIOD_NS, 0, 1, 0))
    return bytes(Chunk(SAMPLES, 0, b"".join(records), flags=1))
