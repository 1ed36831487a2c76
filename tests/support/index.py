"""A package index and two kinds of proxy, on loopback."""

import base64
import hashlib
import re
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

JSON = "application/vnd.pypi.simple.v1+json"
SIGN_IN = b"<html><form>Sign in</form><a href='/help'>Help</a></html>"


@contextmanager
def serve_index(
    folder,
    *,
    login=None,
    status=None,
    certificate=None,
    hashes=True,
    trouble=None,
    page=None,
    attributes=None,
    socks=False,
    ranges=False,
):
    """Serves the files in `folder`. Yields the index's URL and the list of paths requested.

    `page` is a content type and a body to give for every project. `attributes` adds to the links,
    by file name. `trouble` is `sign-in` (a redirect), `busy once`, `cut once`, `cut`, `bad file`,
    `file gone` or `no sdists`. It also works as an HTTP proxy, or with `socks` as a SOCKS5 one. As
    a proxy it answers for any address itself, and connects to nothing. With `ranges` it sends
    parts of files.
    """
    requested, seen = [], set()

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            with suppress(OSError):
                if socks:
                    _accept_socks(self.rfile, self.wfile)
                super().handle()

        def do_GET(self):
            path = urlsplit(self.path).path
            is_first = (self.command, path) not in seen
            seen.add((self.command, path))
            requested.append(path)
            code, kind, body = self.answer(path, is_first)
            wanted = (
                re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "") if ranges else None
            )
            self.send_response(206 if wanted else code)
            if wanted:
                start, size = int(wanted[1]), len(body)
                body = body[start : int(wanted[2]) + 1]
                self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{size}")
            if kind:
                self.send_header("Content-Type", kind)
            if code == 302:
                self.send_header("Location", "/account/login")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "HEAD":
                return
            if "/files/" in path and (trouble == "cut" or (trouble == "cut once" and is_first)):
                self.wfile.write(body[: len(body) // 2])
                self.wfile.flush()
                self.connection.shutdown(socket.SHUT_RDWR)
            else:
                self.wfile.write(body)

        do_HEAD = do_GET  # noqa: N815

        def answer(self, path, is_first):
            expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"
            if status or (login and self.headers["Authorization"] != expected):
                return status or 401, "text/html", b""
            if trouble == "busy once" and is_first and "/files/" not in path:
                return 503, "text/html", b""
            kind, _, name = path.strip("/").partition("/")
            if kind == "account" or (kind == "files" and trouble == "bad file"):
                return 200, "text/html", SIGN_IN
            if kind == "files" and trouble == "file gone":
                return 404, "text/html", b""
            if trouble == "no sdists" and name.endswith(".tar.gz"):
                return 403, "text/html", b""
            if kind == "files":
                return 200, "application/octet-stream", (folder / name).read_bytes()
            if trouble == "sign-in":
                return 302, "text/html", b""
            if page:
                return 200, *page
            files = folder.glob(f"{name.replace('-', '_')}-*" if name else "*")
            links = "".join(map(link, sorted(files)))
            return (200 if links else 404), "text/html", links.encode()

        def log_message(self, *arguments):
            pass

    def link(file):
        digest = hashlib.sha256(file.read_bytes()).hexdigest() if hashes is True else hashes
        fragment = f"#sha256={digest}" if digest else ""
        more = (attributes or {}).get(file.name, "")
        return f'<a href="/files/{file.name}{fragment}" {more}>{file.name}</a>'

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        scheme = "https" if certificate else "http"
        try:
            yield f"{scheme}://127.0.0.1:{server.server_port}/simple", requested
        finally:
            server.shutdown()


@contextmanager
def closed_port():
    """Yields an address on loopback that is held, so that nothing else can listen on it."""
    with socket.socket() as idle:
        idle.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{idle.getsockname()[1]}"


def _accept_socks(reader, writer):
    _version, methods = reader.read(2)
    reader.read(methods)
    writer.write(b"\x05\x00")
    address_type = reader.read(4)[-1]
    reader.read(4 if address_type == 1 else reader.read(1)[0])
    reader.read(2)
    writer.write(b"\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
