"""A web site on loopback for the product to fetch from."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers = {}
        self.requests = []

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{path}"

    @property
    def folder(self):
        """Where its pages go in the knowledge."""
        return f"127.0.0.1_{self.server_port}"

    def serve(self, path, content="", media_type="text/html", status=200, **headers):
        """`content` may be a function, which is called for each request. Gives the URL."""
        self.answers[path] = status, {"Content-Type": media_type, **headers}, content
        return self.url(path)

    def redirect(self, path, location):
        return self.serve(path, status=302, Location=location)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, content = self.server.answers.get(self.path, (404, {}, ""))
        content = content() if callable(content) else content
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content.encode() if isinstance(content, str) else content)

    def log_message(self, *arguments):
        pass


def sitemap(*urls, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>\n {url}\n</loc></{entry}>" for url in urls)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'\n<?xml version="1.0"?><{root} xmlns="{namespace}">{entries}</{root}>'


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()
