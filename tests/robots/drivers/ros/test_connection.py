"""One connection, to servers that are not quite a rosbridge."""

import shutil
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest

from robots.drivers.remote import LinkDown
from robots.drivers.ros.options import bridge_address
from tests.support.polling import eventually

pytestmark = pytest.mark.full


@pytest.fixture
def server(stack):
    """Starts a server that greets each client with a frame, and returns its port."""
    websockets = pytest.importorskip("websockets")
    from websockets.sync.server import serve

    def started(frame="", **settings):
        def greet(socket):
            with suppress(websockets.ConnectionClosed):
                socket.send(frame)
                socket.recv()

        running = stack.enter_context(serve(greet, "127.0.0.1", 0, **settings))
        threading.Thread(target=running.serve_forever, daemon=True).start()
        return running.socket.getsockname()[1]

    return started


@pytest.fixture
def opened(stack):
    def connection(address, ca_file=None, on_message=lambda topic, message: None):
        from robots.drivers.ros.connection import Connection

        made = Connection(bridge_address(address), ca_file, on_message)
        stack.callback(made.close)
        return made

    return connection


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_a_certificate_is_trusted_only_through_ca_file(server, opened, tmp_path):
    key, certificate, topics = tmp_path / "key.pem", tmp_path / "robot.pem", []
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=robot -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    port = server('{"op": "publish", "topic": "/odom", "msg": {}}', ssl=context)
    with pytest.raises(LinkDown, match="`ca_file`"):
        opened(f"wss://127.0.0.1:{port}")
    opened(f"wss://127.0.0.1:{port}", certificate, lambda topic, message: topics.append(topic))
    assert eventually(lambda: topics) == ["/odom"]


def test_a_site_that_names_an_authority_is_never_connected_in_clear(server, opened, tmp_path, monkeypatch):
    monkeypatch.setattr("robots.drivers.ros.connection.is_loopback", lambda host: False)
    with pytest.raises(LinkDown, match="begin it with wss://"):
        opened(f"127.0.0.1:{server()}", tmp_path / "ca.pem")


def test_neither_a_redirect_nor_a_proxy_leads_to_another_address(server, opened, monkeypatch):
    visits = []
    other = server(process_request=lambda socket, request: visits.append(request))

    def redirect(socket, request):
        response = socket.respond(302, "")
        response.headers["Location"] = f"ws://127.0.0.1:{other}/"
        return response

    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{other}")
    with pytest.raises(LinkDown, match=r"no rosbridge at .*redirect"):
        opened(f"127.0.0.1:{server(process_request=redirect)}")
    assert not visits


def test_a_message_that_is_too_large_ends_the_connection_with_the_remedy(server, opened):
    connection = opened(f"127.0.0.1:{server(' ' * (9 * 2**20))}")
    assert "over 8 MB" in eventually(lambda: connection.problem)
