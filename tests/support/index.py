"""A package index on loopback."""

import base64
import hashlib
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serve_index(folder, *, login=None, status=None, certificate=None, hashes=True):
    """Serves the files in `folder`. Yields the index's URL and the list of paths requested."""
    requested = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested.append(self.path)
            code, body = self.answer()
            self.send_response(code)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET  # noqa: N815

        def answer(self):
            expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"
            if status or (login and self.headers["Authorization"] != expected):
                return status or 401, b""
            kind, name = self.path.strip("/").split("/")
            if kind == "files":
                return 200, (folder / name).read_bytes()
            links = "".join(map(link, folder.glob(f"{name.replace('-', '_')}-*")))
            return (200 if links else 404), links.encode()

        def log_message(self, *arguments):
            pass

    def link(file):
        digest = hashlib.sha256(file.read_bytes()).hexdigest() if hashes is True else hashes
        return (
            f'<a href="/files/{file.name}{f"#sha256={digest}" if digest else ""}">{file.name}</a>'
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        scheme = "https" if certificate else "http"
        try:
            yield f"{scheme}://127.0.0.1:{server.server_port}/simple", requested
        finally:
            server.shutdown()
