"""Git's own HTTP backend on loopback, behind a password."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer:
    """Serves the repositories under `root`. `passwords` has each one that a client has sent."""

    def __init__(self, root, password):
        self.root, self.password, self.passwords, self.requests = root, password, set(), 0
        self.moved_to = None  # an address that each request is sent on to
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.owner = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class Handler(BaseHTTPRequestHandler):
    def is_allowed(self):
        owner = self.server.owner
        owner.requests += 1
        if "Authorization" not in self.headers:
            return False
        login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        owner.passwords.add(login.partition(":")[2])
        return login == f"x-access-token:{owner.password}"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if moved_to := self.server.owner.moved_to:
            self.wfile.write(
                f"HTTP/1.0 302 Found\r\nLocation: {moved_to}{self.path}\r\n\r\n".encode()
            )
            return
        if not self.is_allowed():
            self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n")
            return
        path, _, query = self.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.server.owner.root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        backend = ["git", "http-backend"]
        reply = subprocess.run(backend, input=body, env=variables, capture_output=True).stdout
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass
