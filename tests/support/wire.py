"""Both ends of the proxy as bare sockets, so that no HTTP library tidies what passes."""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor

_writers = ThreadPoolExecutor(4)


class Cut(Exception):
    """The connection ended inside a message."""


class Wire:
    def __init__(self, connection):
        connection.settimeout(20)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket, self._file = connection, connection.makefile("rb")

    def send(self, data):
        if len(data) < 100_000:
            self.socket.sendall(data)
        else:  # it would block until the test reads the other end
            _writers.submit(self.socket.sendall, data)

    def start(self, line, headers=(), body=None):
        framing = [] if body is None else [f"Content-Length: {len(body)}"]
        self.send(
            "\r\n".join([line, *headers, *framing, "", ""]).encode(errors="surrogateescape")
            + (body or b"")
        )

    def answer(self, status="200 OK", headers=(), body=b"{}"):
        """Closing keeps this connection out of the proxy's pool, and the next test's way."""
        self.start(f"HTTP/1.1 {status}", [*headers, "Connection: close"], body)

    def chunk(self, data):
        self.send(f"{len(data):x}\r\n".encode() + data + b"\r\n")

    def head(self):
        self.line, self.fields = self._line(), []
        while field := self._line():
            name, _, value = field.partition(":")
            self.fields.append((name.lower(), value.strip()))
        return self

    @property
    def status(self):
        return int(self.line.split(" ")[1])

    def header(self, name):
        return [value for key, value in self.fields if key == name.lower()]

    def carries(self, headers):
        sent = [(n.lower(), v.strip()) for n, _, v in (h.partition(":") for h in headers)]
        return [field for field in self.fields if field[0] in dict(sent)] == sent

    def next_chunk(self):
        data = self.exactly(int(self._line(), 16))
        self.exactly(2)
        return data

    def chunks(self, size):
        data = b""
        while len(data) < size:
            data += self.next_chunk()
        return data

    def body(self):
        if self.header("Transfer-Encoding"):
            return b"".join(iter(self.next_chunk, b""))
        return self.exactly(int(next(iter(self.header("Content-Length")), 0)))

    def exactly(self, size):
        data = self._file.read(size)
        if len(data) < size:
            raise Cut
        return data

    def some(self):
        return self._file.read1(1 << 20)

    def is_hung_up(self):
        """Waits for it, and raises TimeoutError if the other side stays."""
        with contextlib.suppress(ConnectionResetError):
            self._file.read()
        return True

    def close(self):
        self._file.close()
        self.socket.close()

    def _line(self):
        line = self._file.readline()
        if not line.endswith(b"\r\n"):
            raise Cut
        return line[:-2].decode(errors="surrogateescape")


class Ends:
    """Plays the client and the upstream of one proxy."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.listener.settimeout(20)
        # A name, since a cookie jar would ignore an address and hide a leak.
        self.url = f"http://localhost:{self.listener.getsockname()[1]}"
        self.port, self._wires = None, []

    def ask(self, line, headers=(), body=None, client=None, version="1.1"):
        client = client or self._keep(socket.create_connection(("127.0.0.1", self.port)))
        client.start(f"{line} HTTP/{version}", ["Host: chat.example", *headers], body)
        return client

    def accept(self):
        return self._keep(self.listener.accept()[0]).head()

    def nothing_arrives(self, seconds=0.3):
        self.listener.settimeout(seconds)
        try:
            self._keep(self.listener.accept()[0])
        except TimeoutError:
            return True
        finally:
            self.listener.settimeout(20)
        return False

    def hang_up(self):
        while self._wires:
            self._wires.pop().close()

    def _keep(self, connection):
        self._wires.append(Wire(connection))
        return self._wires[-1]
