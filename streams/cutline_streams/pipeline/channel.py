"""Carries objects between a stage's process and its parent.

Arrays cross as they lie in memory, and without the GIL. Copying them through a pickle would be a
third of the parent's work, which is what limits a GPU.
"""

import pickle
import socket
import struct
from typing import Any

import numpy as np

_SIZE = struct.Struct("<Q")
_OUT_OF_BAND = 32_768


class Channel:
    def __init__(self, end: socket.socket) -> None:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)
        self._socket = end

    def send(self, message: object) -> None:
        buffers: list[memoryview] = []

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _OUT_OF_BAND:
                return True
            buffers.append(buffer.raw())
            return False

        body = pickle.dumps(message, 5, buffer_callback=in_band)
        sizes = [len(buffers) + 1, len(body), *(buffer.nbytes for buffer in buffers)]
        self._socket.sendall(b"".join([*map(_SIZE.pack, sizes), body]))
        for buffer in buffers:
            self._socket.sendall(buffer)

    def receive(self) -> Any:
        (count,) = _SIZE.unpack(self._read(_SIZE.size))
        sizes = [size for (size,) in _SIZE.iter_unpack(self._read(count * _SIZE.size))]
        body, *buffers = map(self._read, sizes)
        return pickle.loads(body, buffers=buffers)

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> memoryview:
        whole = rest = np.empty(size, np.uint8).data
        while rest:
            if not (count := self._socket.recv_into(rest, len(rest), socket.MSG_WAITALL)):
                raise EOFError
            rest = rest[count:]
        return whole
