"""The address guard, on a made-up network: no socket is opened here."""

import httpcore
import pytest

from research.sources.errors import BlockedError, FinalError
from research.sources.http import Http, Service
from research.sources.network import Transport
from research.sources.settings import SourceSettings

PUBLIC, OTHER, PRIVATE = "11.0.0.1", "11.0.0.2", "10.0.0.1"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nETag: x\r\n\r\nok"


def moved(url):
    return f"HTTP/1.1 302 Found\r\nLocation: {url}\r\nContent-Length: 0\r\n\r\n".encode()


class Wire(httpcore.NetworkStream):
    def __init__(self, world):
        self.world, self.pending = world, b""

    def write(self, buffer, timeout=None):
        if buffer:
            self.world.sent.append(buffer.decode())
            method, path = buffer.decode().split()[:2]
            self.pending = b"HTTP/1.1 200 OK\r\n\r\n" if method == "CONNECT" else self.world.replies.get(path, OK)

    def read(self, max_bytes, timeout=None):
        chunk, self.pending = self.pending[:max_bytes], self.pending[max_bytes:]
        return chunk

    def start_tls(self, ssl_context, server_hostname=None, timeout=None):
        self.world.certified.append(server_hostname)
        return self

    def close(self):
        self.pending = b""


class World(httpcore.NetworkBackend):
    def __init__(self):
        self.names = {"public.test": [PUBLIC], "other.test": [OTHER], "inner.test": [PRIVATE]}
        self.replies, self.connected, self.sent, self.certified, self.dead = {}, [], [], [], []

    def resolve(self, host, port):
        found = self.names.get(host, [host])
        return found() if callable(found) else found

    def connect_tcp(self, host, port, timeout=None, **_):
        self.connected.append((host, port))
        if host in self.dead:
            raise httpcore.ConnectError
        return Wire(self)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def open_http(world, tmp_path):
    def opened(**changes):
        return Http(SourceSettings(host_interval=0, **changes), tmp_path, Transport(world.resolve, world))

    return opened


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.100 255.255.255.255
    ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::""".split(),
)
def test_a_private_address_is_refused_before_any_connection(world, open_http, address):
    world.names["mixed.test"] = [PUBLIC, address]
    for host in ("mixed.test", f"[{address}]" if ":" in address else address):
        with pytest.raises(BlockedError, match="private"):
            open_http().page(f"http://{host}/")
    assert world.connected == []


@pytest.mark.parametrize("address", [PUBLIC, "2a00::1", "64:ff9b::b00:1"])
def test_the_checked_address_is_connected_to_and_the_name_is_certified(world, open_http, address):
    world.names["public.test"] = [address]
    assert open_http().page("https://public.test/a").body == b"ok"
    assert set(world.connected) == {(address, 443)}
    assert set(world.certified) == {"public.test"}
    assert "Host: public.test\r\n" in world.sent[-1]


def test_a_name_that_turns_private_is_not_followed(world, open_http):
    answers = iter([[PUBLIC], [PRIVATE]])
    world.names["public.test"] = lambda: next(answers)
    with pytest.raises(BlockedError):
        open_http().page("http://public.test/a")
    assert world.connected == [(PUBLIC, 80)]


def test_a_dead_address_gives_way_to_the_next(world, open_http):
    world.names["public.test"], world.dead = [OTHER, PUBLIC], [OTHER]
    assert open_http().page("http://public.test/").body == b"ok"


@pytest.mark.parametrize("trusted", [False, True])
def test_a_redirect_to_a_private_address_is_refused(world, open_http, trusted):
    world.replies |= {"/a": moved("http://inner.test/b"), "/robots.txt": moved("http://inner.test/c")}
    with pytest.raises(BlockedError):
        open_http().page("http://public.test/a", trusted=trusted)
    assert set(world.connected) == {(PUBLIC, 80)}


def test_a_typed_url_may_be_private_on_its_own_site_alone(world, open_http):
    world.replies |= {"/a": moved("https://inner.test/b"), "/port": moved("http://inner.test:81/")}
    world.replies |= {"/out": moved("http://public.test/back"), "/back": moved("http://inner.test/b")}
    http = open_http()
    assert str(http.page("http://inner.test/a", trusted=True).url) == "https://inner.test/b"
    for path in ("/port", "/out"):
        with pytest.raises(BlockedError):
            http.page(f"http://inner.test{path}", trusted=True)


def test_a_private_page_is_not_served_from_the_cache_to_an_untyped_url(open_http):
    http = open_http()
    http.page("http://inner.test/a", trusted=True)
    with pytest.raises(BlockedError):
        http.page("http://inner.test/a")


def test_private_hosts_opens_only_what_it_lists(open_http):
    http = open_http(private_hosts="inner.test:8080")
    assert http.page("http://inner.test:8080/").body == b"ok"
    with pytest.raises(BlockedError):
        http.page("http://inner.test/")


@pytest.mark.parametrize("target", ["http://other.test/b", "http://public.test/b", "https://public.test:8443/b"])
def test_credentials_do_not_follow_a_redirect_elsewhere(world, open_http, target):
    world.replies["/a"] = moved(target)
    settings = SourceSettings(tavily_api_key="sesame")
    open_http().call(Service("It", "https://public.test", settings.tavily_api_key, "x-api-key"), "/a", bytes)
    assert ["sesame" in request for request in world.sent] == [True, False]
    world.sent.clear()
    reply = open_http().page("https://me:word@public.test/a", trusted=True)
    assert ["Basic bWU6d29yZA==" in request for request in world.sent if "robots" not in request] == [True, False]
    assert "word" not in str(reply.url)


def test_a_service_cannot_redirect_to_a_private_address(world, open_http):
    world.replies["/a"] = moved("http://inner.test/")
    with pytest.raises(BlockedError):
        open_http().call(Service("It", "http://public.test"), "/a", bytes)


def test_domain_lists_hold_on_every_hop(world, open_http):
    world.replies |= {"/a": moved("http://OTHER.test./b"), "/robots.txt": moved("http://other.test/c")}
    for lists in ({"block_domains": "other.test"}, {"allow_domains": "public.test"}):
        with pytest.raises(BlockedError, match="ruled out"):
            open_http(**lists).page("http://public.test/a")
    assert set(world.connected) == {(PUBLIC, 80)}


@pytest.mark.parametrize(
    "url", ["file:///a", "ftp://public.test/", "public.test", "http://", "http://a:99999/", "http://[x"]
)
def test_only_web_addresses_are_fetched_or_followed(world, open_http, url):
    with pytest.raises(FinalError, match="not a web address"):
        open_http().page(url, trusted=True)
    assert world.connected == []


def test_a_redirect_to_a_file_is_refused(world, open_http):
    world.replies["/a"] = moved("file:///a")
    with pytest.raises(FinalError, match="no web address"):
        open_http().page("http://public.test/a")


def test_a_proxy_is_asked_for_the_checked_address(world, open_http, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://me:word@proxy.test:3128")
    assert open_http().page("https://public.test/a").body == b"ok"
    assert set(world.connected) == {("proxy.test", 3128)}
    assert world.sent[-2].startswith(f"CONNECT {PUBLIC}:443 ")
    assert ["Proxy-Authorization" in request for request in world.sent[-2:]] == [True, False]
    with pytest.raises(BlockedError):
        open_http().page("https://inner.test/")
