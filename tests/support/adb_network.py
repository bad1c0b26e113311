"""adb_network.py SOCKET: all that adb finds in its network namespace.

Port 6000 leads to the socket. Ports 6001 and 6002 are devices whose user never accepts a key.
"""

import fcntl
import socket
import struct
import sys
import threading

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
HEADER = struct.Struct("<4s5I")
AUTH_TOKEN, AUTH_PUBLIC_KEY = 1, 3


def in_background(work, *arguments):
    threading.Thread(target=work, args=arguments).start()


def copy(source, sink):
    while data := source.recv(1 << 16):
        sink.sendall(data)
    sink.shutdown(socket.SHUT_WR)


def relay(client):
    board = socket.socket(socket.AF_UNIX)
    board.connect(sys.argv[1])
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    in_background(copy, board, client)
    copy(client, board)


def refuse_keys(client):
    token = bytes(20)
    magic = int.from_bytes(b"AUTH", "little") ^ 0xFFFFFFFF
    with client.makefile("rb") as stream:
        while header := stream.read(HEADER.size):
            command, kind, _, size, _, _ = HEADER.unpack(header)
            stream.read(size)
            if (command, kind) != (b"AUTH", AUTH_PUBLIC_KEY):
                client.sendall(HEADER.pack(b"AUTH", AUTH_TOKEN, 0, len(token), 0, magic) + token)


def accept_all(listener, serve):
    while True:
        in_background(serve, listener.accept()[0])


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    for port, serve in (6000, relay), (6001, refuse_keys), (6002, refuse_keys):
        in_background(accept_all, socket.create_server(("127.0.0.1", port)), serve)
    print("listening", flush=True)
    threading.Event().wait()
