"""The guarded client. Refusals are shown with a resolver and a transport that open no connection."""

import asyncio
import gzip
import ssl
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
import trustme

from memagen.core.config.confinement import NetSettings
from memagen.core.errors import UsageError
from memagen.safety.http import BlockedUrlError, GuardedHttp, HttpError, PrivateAddressError
from tests.support.toggles import loosen

PUBLIC = "93.184.216.34"
NAMES = {
    "a.test": [PUBLIC],
    "b.test": ["93.184.216.35"],
    "xn--bcher-kva.test": [PUBLIC],
    "mixed.test": [PUBLIC, "10.0.0.1"],
    "inner.test": ["192.168.1.5"],
    "cloud.test": ["169.254.169.254"],
    "own.test": ["127.0.0.1"],
    "other.test": ["127.0.0.1"],
}


async def resolve(host, port):
    return NAMES.get(host, [])


@pytest.fixture
def sent():
    return []


@pytest.fixture
def client(runtime, sent):
    """`/302?to=URL` redirects with that status, and anything else is answered."""

    def answer(request):
        sent.append(request)
        if "to" not in request.url.params:
            return httpx2.Response(200, content=b"hello")
        headers = {"location": request.url.params["to"], "set-cookie": "visit=1"}
        return httpx2.Response(int(request.url.path[1:]), headers=headers)

    def make(*allow_private, handler=answer):
        settings = NetSettings(allow_private=allow_private)
        return GuardedHttp(settings, runtime.toggles, resolve, httpx2.MockTransport(handler))

    return make


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "2130706433", "0177.0.0.1", "0x7f.1", "127.1", "127.0.0.1.", "１２７.０.０.１"),
        *("127。0。0。1", "%31%32%37.0.0.1", "0", "[::1]", "[::]", "[::ffff:127.0.0.1]", "[::127.0.0.1]"),
        *("[64:ff9b::a00:1]", "[2002:a00:1::]", "[fd12::1]", "[fec0::1]", "100.64.0.1", "224.0.0.1"),
        *("mixed.test", "INNER.test.", "a.test@10.0.0.1"),
    ],
)
async def test_a_private_address_is_refused_in_any_spelling(client, sent, host):
    with pytest.raises(PrivateAddressError):
        await client().request("GET", f"http://{host}/")
    assert not sent


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/hosts", "ftp://a.test", "a.test", "http://", "http://a.test:99999", "http://[x"),
        *("http://a.test\\@b.test", "http://1.2.3.4.5", "http://a b.test", "http://a.test/\0"),
    ],
)
async def test_a_malformed_url_is_refused(client, url):
    with pytest.raises(BlockedUrlError, match="Cannot request"):
        await client().check(url)


async def test_the_line_that_a_refusal_names_opens_that_port_alone(client):
    with pytest.raises(PrivateAddressError, match=r'allow_private = \["inner.test:8123"\]') as refusal:
        await client().check("http://inner.test:8123/")
    opened = client(refusal.value.entry)
    assert (await opened.request("GET", "http://inner.test:8123/")).body == b"hello"
    with pytest.raises(PrivateAddressError):
        await opened.check("http://inner.test:8124/")


def test_an_entry_that_is_not_a_host_is_named(client):
    with pytest.raises(UsageError, match=r"http://inner.test.*NAME:PORT"):
        client("http://inner.test")


async def test_the_toggle_opens_private_ranges_over_https_only(client, runtime):
    with pytest.raises(PrivateAddressError):
        await client().check("https://inner.test/")
    loosen(runtime, "net.allow_private_ranges")
    assert (await client().request("GET", "https://inner.test/")).status == 200
    with pytest.raises(PrivateAddressError):
        await client().check("http://inner.test/")


@pytest.mark.parametrize("host", ["cloud.test", "[::ffff:a9fe:a9fe]", "[fd00:ec2::254]", "168.63.129.16"])
async def test_nothing_opens_a_metadata_address(client, runtime, host):
    loosen(runtime, "net.allow_private_ranges")
    with pytest.raises(BlockedUrlError, match="metadata"):
        await client(host).check(f"https://{host}/")


async def test_the_request_goes_to_the_address_that_was_checked(client, sent):
    reply = await client().request("GET", "https://Bücher.test/x?a=1", params={"b": 2}, headers={"Host": "b"})
    assert reply.url == "https://xn--bcher-kva.test/x?a=1&b=2"
    assert sent[0].url.host == PUBLIC
    assert sent[0].headers["host"] == sent[0].extensions["sni_hostname"] == "xn--bcher-kva.test"


@pytest.mark.parametrize("location", ["http://inner.test/", "file:///etc/hosts", "http://[x"])
async def test_each_redirect_is_checked(client, sent, location):
    with pytest.raises(BlockedUrlError):
        await client().request("GET", "http://a.test/302", params={"to": location})
    assert len(sent) == 1


async def test_five_redirects_are_followed_and_no_more(client):
    assert (await client().request("GET", "http://a.test" + "/302?to=" * 5 + "/end")).url.endswith("test/end")
    with pytest.raises(HttpError, match="more than 5"):
        await client().request("GET", "http://a.test" + "/302?to=" * 6 + "/end")


async def test_credentials_stay_with_their_origin(client, sent):
    url = "http://me:pw@a.test/302?to=/302?to=http://b.test/"
    await client().request("GET", url, headers={"X-Key": "clé", "Accept": "text/plain"})
    _, same, other = (each.headers for each in sent)
    assert (same["x-key"], same["cookie"], same["authorization"]) == ("clé", "visit=1", "Basic bWU6cHc=")
    assert other["accept"] == "text/plain"
    assert not {"x-key", "cookie", "authorization"} & set(other)


@pytest.mark.parametrize(("status", "method", "body"), [(303, "GET", b""), (307, "POST", b"a=1")])
async def test_a_redirect_keeps_the_body_only_when_it_says_so(client, sent, status, method, body):
    await client().request("POST", f"http://a.test/{status}?to=/end", data={"a": "1"})
    assert (sent[1].method, sent[1].content) == (method, body)


async def test_the_caller_can_veto_or_keep_a_redirect(client, sent):
    async def veto(url, method):
        raise LookupError(url)

    with pytest.raises(LookupError, match=r"b\.test"):
        await client().request("GET", "http://a.test/302?to=http://b.test/", on_redirect=veto)
    jar = httpx2.Cookies()
    reply = await client().request("GET", "http://a.test/302?to=/end", follow_redirects=False, cookies=jar)
    assert (reply.status, reply.headers["location"], len(sent)) == (302, "/end", 2)
    assert jar.get("visit", domain="a.test") == "1"


async def test_a_header_cannot_break_out_and_its_value_is_not_shown(client):
    with pytest.raises(HttpError, match="X-Key") as error:
        await client().request("GET", "http://a.test/", headers={"X-Key": "hush\r\nOther: 1"})
    assert "hush" not in str(error.value)


async def test_time_is_bounded_for_the_whole_reply(client):
    async def drip():
        while True:
            yield b"."
            await asyncio.sleep(0.01)

    slow = client(handler=lambda request: httpx2.Response(200, content=drip()))
    with pytest.raises(HttpError, match=r"took over 0\.1 seconds"):
        await slow.request("GET", "http://a.test/", timeout=0.1)


async def test_size_is_bounded_after_decompression(client):
    packed = gzip.compress(gzip.compress(bytes(60_000_000), 1))

    async def stream():
        yield packed

    headers = {"content-encoding": "gzip, gzip"}
    bombing = client(handler=lambda request: httpx2.Response(200, headers=headers, content=stream()))
    tracemalloc.start()
    reply = await bombing.request("GET", "http://a.test/", max_bytes=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (reply.body, reply.truncated) == (bytes(1000), True)
    assert peak < 20_000_000


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


async def test_tls_is_verified_for_the_name_on_a_real_server(runtime, monkeypatch):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("own.test").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server, authority.cert_pem.tempfile() as trusted:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SSL_CERT_FILE", trusted)
        http = GuardedHttp(NetSettings(allow_private=("own.test", "other.test")), runtime.toggles, resolve)
        port = server.server_port
        reply = await http.request("POST", f"https://own.test:{port}/", files={"f": ("a.txt", b"inside")})
        assert b'filename="a.txt"' in reply.body and b"inside" in reply.body
        with pytest.raises(HttpError, match=r"certificate of other\.test"):
            await http.request("POST", f"https://other.test:{port}/")
        await http.aclose()
        server.shutdown()
