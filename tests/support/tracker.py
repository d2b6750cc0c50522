"""A DTrack sender that shares no code with the product, so that they cannot share a mistake."""

import socket
import threading

import numpy as np

Z_UP_FROM_SITE = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def about(axis, degrees):
    """The matrix of a right-handed turn about x, y or z."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.roll([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]], "xyz".index(axis), (0, 1))


def matrix_of(quaternion):
    x, y, z, w = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def _groups(position, matrix, z_up, angles):
    axes = Z_UP_FROM_SITE if z_up else np.eye(3)
    place = " ".join(f"{value:.3f}" for value in axes @ position * 1000) + angles
    columns = (axes @ (np.eye(3) if matrix is None else matrix) @ axes.T).T.ravel()
    return f"[{place}][{' '.join(f'{value:.6f}' for value in columns)}]"


def body(id, position, matrix=None, z_up=True):
    return f"[{id} 1.000]{_groups(position, matrix, z_up, ' 0 0 0')}"


def flystick(position=(0, 1, 0), matrix=None, buttons=0, stick=(0, 0)):
    return f"6df2 1 1 [0 1.000 6 2]{_groups(position, matrix, True, '')}[{buttons} {stick[0]} {stick[1]}]"


def datagram(*bodies, more=()):
    return "\r\n".join(["fr 1", "ts 100.0", f"6d {len(bodies)} {' '.join(bodies)}", *more, ""]).encode()


class Controller:
    """`stream` repeats a datagram at 100 Hz, as a controller does, until it is given another or None."""

    def __init__(self, port):
        self.port, self._streaming, self._stop = port, None, threading.Event()
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._thread, self._lock = threading.Thread(target=self._repeat), threading.Lock()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._socket.close()

    def send(self, data):
        self._socket.sendto(data, ("127.0.0.1", self.port))

    def stream(self, data):
        with self._lock:
            self._streaming = data
            if data:
                self.send(data)

    def _repeat(self):
        while not self._stop.wait(0.01):
            with self._lock:
                if self._streaming:
                    self.send(self._streaming)
