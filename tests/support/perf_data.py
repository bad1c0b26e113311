"""Writes perf.data files byte by byte, for what no recorder here can be made to write."""

import struct

IP, TID, TIME, READ, CHAIN, ID, CPU, PERIOD = 1, 2, 4, 16, 32, 64, 128, 256
REGISTERS, STACK, IDENTIFIER = 1 << 12, 1 << 13, 1 << 16
USUAL = IP | TID | TIME | PERIOD
IN_KERNEL, IN_USER = 1, 2
KERNEL_MARK, USER_MARK = 2**64 - 128, 2**64 - 512
MARKS_ALL_RECORDS, TELLS_EXEC = 1 << 18, 1 << 24
HOSTNAME, ARCH = 3, 6


def imported(sonde, path):
    name = f"imported{len(sonde.results())}"
    sonde.run("import", path, "-r", name)
    return sonde.result(name)


def padded(text):
    return text.encode().ljust(len(text) // 8 * 8 + 8, b"\0")


class PerfData:
    """One event, cpu-clock, whose samples have USUAL and perhaps a chain or a snapshot."""

    def __init__(self, fields=USUAL, order="<", attribute_size=128, register_mask=0):
        self.fields, self.order = fields, order
        self.records, self.features = [], {}
        flags = MARKS_ALL_RECORDS | TELLS_EXEC
        if order == ">":
            flags = int(f"{flags:064b}"[::-1], 2)
        self.attributes = self.pack(
            "II5Q32xQ", 1, attribute_size, 0, 1000, fields, 0, flags, register_mask
        ).ljust(attribute_size, b"\0")[:attribute_size]

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def add_timed(self, kind, body, misc=IN_USER, pid=7, time=0):
        self.add(kind, body + self.pack("iIQ", pid, max(pid, 0), time), misc)

    def name(self, name, pid=7, time=0, is_exec=False):
        self.add_timed(3, self.pack("II", pid, pid) + padded(name), is_exec << 13, pid, time)

    def map(self, path, start, size=0x1000, offset=0, pid=7, time=0):
        body = self.pack("iI3Q", pid, max(pid, 0), start, size, offset) + padded(str(path))
        self.add_timed(1, body, IN_KERNEL if pid < 0 else IN_USER, pid, time)

    def fork(self, pid, time, parent=7):
        self.add_timed(7, self.pack("4IQ", pid, parent, pid, parent, time), pid=pid, time=time)

    def switch(self, time, out, preempted=False, pid=7):
        self.add_timed(14, b"", out << 13 | preempted << 14, pid, time)

    def sample(self, ip, time, chain=(), mode=IN_USER, pid=7, rest=b""):
        body = self.pack("QIIQ", ip, pid, pid, time)
        if self.fields & PERIOD:
            body += self.pack("Q", 1000)
        if self.fields & CHAIN:
            body += self.pack(f"Q{len(chain)}Q", len(chain), *chain)
        self.add(9, body + rest, mode)

    def describe(self, feature, text):
        self.features[feature] = self.pack("I", len(padded(text))) + padded(text)

    def identify(self, path, build_id, mode=IN_USER):
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + padded(str(path))
        self.features[2] = self.features.get(2, b"") + self.record(0, body, mode | 1 << 15)

    def as_pipe(self):
        start = self.pack("8sQ", b"PERFILE2"[:: 1 if self.order == "<" else -1], 16)
        return start + self.record(64, self.attributes) + b"".join(self.records)

    def as_file(self):
        attributes, data = self.attributes + bytes(16), b"".join(self.records)
        bitmap = sum(1 << feature for feature in self.features)
        places, sections = b"", b""
        start = 104 + len(attributes) + len(data) + 16 * len(self.features)
        for _, section in sorted(self.features.items()):
            places += self.pack("QQ", start + len(sections), len(section))
            sections += section
        extents = 104, len(attributes), 104 + len(attributes), len(data)
        words = [bitmap >> 64 * word & 2**64 - 1 for word in range(4)]
        header = self.as_pipe()[:8] + self.pack("6Q16x4Q", 104, len(attributes), *extents, *words)
        return header + attributes + data + places + sections

    def import_into(self, sonde, contents=None):
        (sonde.cwd / "made.data").write_bytes(contents or self.as_file())
        return imported(sonde, "made.data")
