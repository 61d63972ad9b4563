"""Stream servers on loopback, which play a scene at its own pace."""

import base64
import io
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest
from PIL import Image

from tests.video.scenes import RATE, SIZE, picture

USER, PASSWORD = "admin", "s3cr3t-w0rd"


def _paced(frames):
    began = time.monotonic()
    for index, number in enumerate(frames):
        time.sleep(max(0, began + index / RATE - time.monotonic()))
        yield index, picture(number)


def _send_h264(target, frames, **options):
    with av.open(target, "w", **options) as file:
        stream = file.add_stream("libx264", RATE, {"tune": "zerolatency", "g": "5"})
        stream.width, stream.height = SIZE
        for index, pixels in _paced(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            file.mux(stream.encode(frame))


def _send_jpegs(target, frames):
    for _, pixels in _paced(frames):
        Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG")
        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % jpeg.tell()
        target.write(head + jpeg.getvalue() + b"\r\n")


@contextmanager
def http_camera(*connections, mjpeg=False):
    """Yield an address. Each connection gets its frames, or a file's bytes, and is then cut."""
    waiting = list(connections)
    login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = self.headers["Authorization"] == login
            self.send_response((200 if waiting else 503) if is_known else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            if mjpeg:
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            if is_known and waiting:
                with suppress(OSError, av.FFmpegError):
                    self.send(waiting.pop(0))

        def send(self, content):
            if isinstance(content, bytes):
                self.wfile.write(content)
            elif mjpeg:
                _send_jpegs(self.wfile, content)
            else:
                _send_h264(self.wfile, content, format="mpegts", options={"flush_packets": "1"})

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{USER}:{PASSWORD}@127.0.0.1:{server.server_port}/live?key={PASSWORD}"
        finally:
            server.shutdown()


@contextmanager
def rtsp_camera(folder, *sessions):
    """Yield the address of a MediaMTX server, to which each session is published in turn."""
    if not (program := shutil.which("mediamtx")):
        pytest.skip("needs the RTSP server mediamtx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (settings := folder / "mediamtx.yml").write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
        "rtmp: false\nhls: false\nwebrtc: false\nsrt: false\npaths:\n  live:\n"
        f"authInternalUsers:\n- user: {USER}\n  pass: {PASSWORD}\n"
        "  permissions: [{action: publish}, {action: read}]\n"
    )
    url = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/live"

    def publish():
        for frames in sessions:
            with suppress(av.FFmpegError):
                _send_h264(url, frames, format="rtsp", options={"rtsp_transport": "tcp"})

    with subprocess.Popen([program, settings], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"[RTSP]" in line for line in server.stdout)
            threading.Thread(target=publish, daemon=True).start()
            assert any(b"is publishing" in line for line in server.stdout)
            yield url
        finally:
            server.kill()
