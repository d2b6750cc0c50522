"""Network cameras on loopback: Motion JPEG over HTTP behind a password, and H.264 over RTSP."""

import base64
import io
import re
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
from PIL import Image

from cyclorama_core.video.coding import frame_of
from tests.support.lab import free_port

LOGIN = "viewer:opensesame"


def jpeg(color, size=(320, 180)):
    Image.new("RGB", size, color).save(file := io.BytesIO(), "jpeg", quality=95)
    return file.getvalue()


class NetworkCamera:
    """`/moved` redirects to `/live`, and `/list.m3u8` is a playlist of it. `asked` has the paths."""

    def __init__(self):
        self.port, self.asked, self.viewers, self._server = free_port(), [], 0, None

    def address(self, path="/live"):
        return f"http://{LOGIN}@127.0.0.1:{self.port}{path}"

    def start(self, color):
        camera, picture, stopped = self, jpeg(color), threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def reply(self, status, **headers):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()

            def do_GET(self):
                camera.asked.append(self.path)
                if self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
                    self.reply(401, WWW_Authenticate='Basic realm="camera"')
                elif self.path == "/moved":
                    self.reply(302, Location=camera.address())
                elif self.path == "/list.m3u8":
                    self.reply(200, Content_Type="application/vnd.apple.mpegurl")
                    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:9", "#EXTINF:9,", camera.address("/live.ts")]
                    self.wfile.write("\n".join([*lines, "#EXT-X-ENDLIST\n"]).encode())
                else:
                    self.reply(200, Content_Type="multipart/x-mixed-replace;boundary=next")
                    self.film()

            def film(self):
                head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
                camera.viewers += 1
                try:
                    while not stopped.wait(0.1):
                        self.wfile.write(head.encode() + picture + b"\r\n")
                except OSError:
                    pass
                finally:
                    camera.viewers -= 1

        self._server, self._stopped = ThreadingHTTPServer(("127.0.0.1", self.port), Handler), stopped
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        if self._server:
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None


@contextmanager
def rtsp_camera(pixels):
    """Gives the address of one session of H.264, with RTP interleaved in its TCP connection (RFC 2326)."""
    codec = av.CodecContext.create("libx264", "w")
    codec.height, codec.width, codec.pix_fmt = *pixels.shape[:2], "yuv420p"
    codec.time_base = Fraction(1, 25)
    packets = [*codec.encode(frame_of(pixels).reformat(format="yuv420p")), *codec.encode(None)]
    units = re.split(b"\0{2,3}\x01", bytes(packets[0]))[1:]
    description = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"
    replies = {
        "DESCRIBE": f"Content-Length: {len(description)}\r\n\r\n{description}",
        "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
    }

    def serve():
        with suppress(OSError), listener.accept()[0] as client, client.makefile("r") as lines:
            while True:
                request = "".join(iter(lambda: lines.readline() or "\n", "\n"))
                method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
                client.sendall(f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\n".encode())
                client.sendall(replies.get(method, "\r\n").encode())
                if method == "PLAY":
                    break
            for index, unit in enumerate(units * 100):
                picture, is_last = index // len(units), unit is units[-1]
                packet = struct.pack(">BBHII", 0x80, 96 | is_last << 7, index, 3600 * picture, 1) + unit
                client.sendall(b"$\0" + struct.pack(">H", len(packet)) + packet)
            client.shutdown(socket.SHUT_WR)
            lines.buffer.read()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"rtsp://127.0.0.1:{listener.getsockname()[1]}/live"
