"""A web server of the tests' own."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def serving(content, faults=()):
    """Yield its address and the requests seen. The first requests meet the `faults`, in turn."""
    requests, faults = [], list(faults)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            fault = faults.pop(0) if faults else None
            self.send_response(503 if fault == "busy" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"cut": content[: len(content) // 2], "wrong": content[::-1]}.get(fault, content)
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/data.npz", requests
        server.shutdown()
