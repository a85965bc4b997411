"""The client obeys the system's proxy and certificates, and repeats only what is safe to repeat. All is on loopback."""

import base64
import os
import select
import socket
import ssl
import subprocess
from contextlib import contextmanager

import pytest
from forge import REPO, Forge, send
from sandbox import needs

from holdout_guard.github import client, transport
from holdout_guard.github.client import Client, ForgeError

pytestmark = needs("openssl")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A self-signed certificate for 127.0.0.1, and its key."""
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=loopback "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def secure(forge, certificate, monkeypatch):
    """GitHub behind TLS, with a certificate that SSL_CERT_FILE names."""
    server = Forge()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    server.routes[REPO] = {"id": 1}
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    with server:
        yield server


@pytest.fixture
def proxy(secure, monkeypatch):
    """A proxy that notes each CONNECT and leads to `secure` alone, which counts as a host far away."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(transport, "_LOCAL_HOSTS", ())
    server = Forge()

    def tunnel(handler):
        server.requests.append((handler.command, handler.path, handler.headers))
        with socket.create_connection(secure._server.server_address) as upstream:
            handler.send_response(200)
            handler.end_headers()
            relay(handler.connection, upstream)

    server._server.RequestHandlerClass.do_CONNECT = tunnel
    with server:
        yield server


def relay(one, other):
    peers = {one: other, other: one}
    while ready := select.select(peers, [], [], 30)[0]:
        data = ready[0].recv(1 << 16)
        if not data:
            return
        peers[ready[0]].sendall(data)


def address(server):
    return server.url.partition("://")[2]


@contextmanager
def port_that_refuses():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        yield unlistening.getsockname()[1]


def test_a_certificate_is_trusted_only_if_the_system_names_it(secure, monkeypatch):
    assert Client().get(REPO) == {"id": 1}
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)
    with pytest.raises(ForgeError, match="CERTIFICATE_VERIFY_FAILED"):
        Client().get(REPO)
    assert len(secure.requests) == 1


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_gets_its_own_password_and_never_the_token(secure, proxy, monkeypatch, scheme):
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}ana:p%40ss#é@{address(proxy)}")
    assert Client().get(REPO) == {"id": 1}
    ((method, target, headers),) = proxy.requests
    assert (method, target) == ("CONNECT", address(secure))
    assert headers["Proxy-Authorization"] == "Basic " + base64.b64encode("ana:p@ss#é".encode()).decode()
    assert Forge.token not in str(headers)
    assert "Proxy-Authorization" not in secure.requests[0][2]


@pytest.mark.parametrize("exempt", ["127.0.0.1", "*", "other, {address}"])
def test_no_proxy_is_obeyed(secure, proxy, monkeypatch, exempt):
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", exempt.format(address=address(secure)))
    assert Client().get(REPO) == {"id": 1}
    assert proxy.requests == []


def test_a_local_server_is_reached_without_the_proxy(secure, proxy, monkeypatch):
    monkeypatch.setattr(transport, "_LOCAL_HOSTS", ("127.0.0.1",))
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    assert Client().get(REPO) == {"id": 1}
    assert proxy.requests == []


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_an_unusable_proxy_is_not_bypassed_and_its_password_is_not_shown(secure, proxy, monkeypatch, scheme):
    with port_that_refuses() as port:
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://ana:hunter2@127.0.0.1:{port}")
        with pytest.raises(ForgeError) as failure:
            Client().get(REPO)
    assert "hunter2" not in str(failure.value)
    assert secure.requests == []


@pytest.mark.parametrize("fault", [(502, {}, b""), (503, {"Retry-After": "1"}, b""), lambda handler: None])
def test_a_write_that_may_have_taken_effect_is_not_repeated(forge, fault):
    forge.faults[REPO] = [fault] * 2
    with pytest.raises(ForgeError, match="did not answer POST"):
        Client().send("POST", REPO, {})
    assert len(forge.requests) == 1
    forge.exchanges.clear()  # GitHub has no such request.


def test_a_write_that_met_a_rate_limit_is_repeated(forge):
    forge.faults[REPO] = [(429, {"Retry-After": "2"}, b""), (201, {}, b'{"id": 1}')]
    assert Client().send("POST", REPO, {}) == {"id": 1}
    assert 2 in forge.pauses
    forge.exchanges.clear()  # GitHub has no such request.


def test_a_write_that_found_no_connection_is_repeated(forge, monkeypatch):
    monkeypatch.setattr("holdout_guard.github.pace._BETWEEN_WRITES", 0)
    with port_that_refuses() as port:
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{port}")
        with pytest.raises(ForgeError, match=rf"did not answer POST {REPO}: \[\w+ \d+\] .*refused"):
            Client().send("POST", REPO, {})
    assert forge.pauses == [0.25, 0.5, 1, 2]


def test_calls_that_share_the_time_limit_stop_once_it_is_spent(forge, monkeypatch):
    monkeypatch.setattr(client, "TIME_LIMIT", 0.2)
    forge.faults[REPO] = [lambda handler: forge.stopping.wait(30)]
    shared = Client(shares_time_limit=True)
    for trouble in ("timed out", "no time was left to ask"):
        with pytest.raises(ForgeError, match=trouble):
            shared.get(REPO)


def test_a_connection_is_used_again_unless_a_reply_was_cut_off(forge, monkeypatch):
    monkeypatch.setattr(transport, "_MOST_BYTES", 20)
    forge._server.RequestHandlerClass.protocol_version = "HTTP/1.1"
    connections = []

    def answering(body):
        def answer(handler):
            connections.append(handler.connection)
            send(handler, 200, {}, body)

        return answer

    forge.faults[REPO] = [answering(b"[1]"), answering(b"[" + b"1," * 50 + b"1]"), answering(b"[2]")]
    reused = Client()
    assert reused.get(REPO) == [1]
    with pytest.raises(ForgeError, match="is not JSON"):
        reused.get(REPO)
    assert reused.get(REPO) == [2]
    assert connections[0] is connections[1]
    assert connections[1] is not connections[2]
