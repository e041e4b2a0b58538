import gzip
import json
import ssl
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import SecretStr

from research.sources.errors import BlockedError, BusyError, FinalError, MissingError, QueryRefusedError, TimedOutError
from research.sources.http import Clock, Http, Service
from research.sources.network import Transport
from research.sources.settings import SourceSettings
from tests.standins.loopback import Response, as_json, redirect
from tests.standins.web import Site

START = 1_800_000_000


class InstantClock(Clock):
    """Waits by moving the time on."""

    def __init__(self):
        super().__init__()
        self.time, self.waits = START, []

    def now(self):
        return self.time

    def sleep(self, seconds):
        if seconds > 0.001:
            self.time += seconds
            self.waits.append(seconds)


@pytest.fixture
def site():
    with Site() as running:
        running.routes["/api"] = as_json({"answer": 42})
        yield running


@pytest.fixture
def clock():
    return InstantClock()


@pytest.fixture
def open_http(site, clock, tmp_path):
    def opened(**changes):
        settings = SourceSettings(**{"host_interval": 0, "private_hosts": site.host} | changes)
        return Http(settings, tmp_path, clock=clock)

    return opened


def ask(http, site, patience=1.0, **service):
    return http.call(Service("The service", site.url, **service), "/api", json.loads, patience=patience)


def test_backoff_doubles_and_is_bounded(open_http, site, clock):
    site.fail(500, times=None)
    with pytest.raises(BusyError, match=r"The service is failing \(HTTP 500\)") as caught:
        ask(open_http(http_retries=3, http_max_wait=3), site)
    first, second, third = clock.waits
    assert (len(site.requests), third, caught.value.wait) == (4, 3, 3)
    assert 1 <= first < 2 <= second < 3


@pytest.mark.parametrize("asked", [7, formatdate(START + 7, usegmt=True)])
def test_retry_after_is_obeyed(open_http, site, clock, asked):
    site.fail(429, retry_after=asked)
    assert ask(open_http(), site) == {"answer": 42}
    assert clock.waits == [7]


@pytest.mark.parametrize("asked", ["soon", "nan", "inf", "-5"])
def test_a_senseless_retry_after_does_not_stall(open_http, site, clock, asked):
    site.fail(503, retry_after=asked)
    assert ask(open_http(), site) == {"answer": 42}
    assert sum(clock.waits) < 2


@pytest.mark.parametrize(
    "headers", [{"Retry-After": "900"}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "900"}]
)
def test_a_long_pause_is_reported_and_the_host_left_alone(open_http, site, clock, headers):
    site.script(Response(status=429, headers=headers))
    http = open_http()
    for _ in range(2):
        with pytest.raises(BusyError) as caught:
            ask(http, site)
        assert caught.value.wait == 900
    assert (len(site.requests), clock.waits) == (1, [])
    clock.time += 900
    assert ask(http, site) == {"answer": 42}


@pytest.mark.parametrize(("status", "error"), [(400, QueryRefusedError), (403, FinalError), (404, MissingError)])
def test_a_refusal_is_one_safe_line_and_not_tried_again(open_http, site, status, error):
    site.script(as_json({"detail": {"error": "Bad key sesame\n\x1b[31m"}}, status))
    with pytest.raises(error, match=r"Bad key \[hidden\]") as caught:
        ask(open_http(), site, key=SecretStr("sesame"))
    assert str(caught.value).isprintable()
    assert len(site.requests) == 1


def test_a_broken_reply_is_tried_again(open_http, site):
    site.script(Response(raw=[b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"]))
    site.script(Response(gzip.compress(b"{}" * 99)[:-9], headers={"Content-Encoding": "gzip"}))
    assert ask(open_http(), site) == {"answer": 42}


def test_a_hanging_server_times_out_and_patience_extends_the_limit(open_http, site):
    http = open_http(http_timeout=0.05)
    site.hang()
    with pytest.raises(TimedOutError):
        ask(http, site)
    site.script(lambda _: site.closing.wait(0.2) or as_json("slow"))
    assert ask(http, site, patience=200) == "slow"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Slow: "])
def test_a_slow_drip_meets_the_deadline(open_http, site, start):
    def drip():
        yield start
        while not site.closing.wait(0.01):
            yield b"a"

    site.script(Response(raw=drip()))
    with pytest.raises(TimedOutError):
        ask(open_http(http_deadline=0.2), site)


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda b: zlib.compress(b)[2:-4]),
    ],
)
def test_size_is_capped_also_after_decompression(open_http, site, encoding, pack):
    http = open_http(http_max_bytes=5000)
    for path, size in (("/fits", 5000), ("/large", 5001)):
        site.routes[path] = Response(pack(b"a" * size), headers={"Content-Encoding": encoding})
    assert http.page(f"{site.url}/fits").body == b"a" * 5000
    with pytest.raises(FinalError, match="http_max_bytes"):
        http.page(f"{site.url}/large")


def test_redirects_are_capped(open_http, site):
    site.routes["/round"] = redirect("/round")
    with pytest.raises(FinalError, match="too many"):
        open_http(http_max_redirects=3).page(f"{site.url}/round")
    assert len(site.paths()) == 4


def test_robots_txt_is_read_once_and_holds_after_a_redirect(open_http, site, clock):
    site.routes["/robots.txt"] = Response("User-agent: knowhen\nDisallow: /*.secret$\nCrawl-delay: 4\n")
    site.routes["/door"] = redirect("/a.secret")
    http = open_http()
    http.page(site.add("/open", "Open", "Text."))
    with pytest.raises(BlockedError, match=r"robots\.txt"):
        http.page(f"{site.url}/door")
    assert [request.path for request in site.requests] == ["/robots.txt", "/open", "/door"]
    assert clock.waits == [4, 4]


def test_a_failing_robots_txt_allows_nothing_until_it_is_mended(open_http, site):
    url, http = site.add("/a", "A", "Text."), open_http()
    site.routes["/robots.txt"] = Response(status=503)
    with pytest.raises(BusyError):
        http.page(url)
    assert site.paths() == []
    site.routes["/robots.txt"] = Response("User-agent: *\nDisallow: /", 403)
    assert http.page(url).status == 200


def test_a_page_is_revalidated_so_a_change_is_seen_at_once(open_http, site):
    url = site.add("/a", "A", "First.")
    first, again = open_http().page(url), open_http().page(url)
    assert site.requests[-1].headers["if-none-match"] == first.headers["etag"]
    assert (again.body, again.headers["content-type"]) == (first.body, first.headers["content-type"])
    site.add("/a", "A", "Second.")
    assert b"Second." in open_http().page(url).body


def test_a_search_is_reused_until_it_is_old(open_http, site, clock):
    assert ask(open_http(), site) == ask(open_http(), site)
    assert len(site.requests) == 1
    clock.time += 3600
    ask(open_http(), site)
    assert len(site.requests) == 2


def test_an_unreadable_or_unstorable_reply_is_not_kept(open_http, site):
    http = open_http(http_retries=0)
    site.script(Response("<html>Down for repairs</html>"))
    site.script(Response("1", headers={"Cache-Control": "private, no-store"}))
    with pytest.raises(BusyError, match="unreadable"):
        ask(http, site)
    assert [ask(http, site), ask(http, site)] == [1, {"answer": 42}]


def test_the_cache_holds_no_key_and_survives_damage(open_http, site, tmp_path):
    http, key = open_http(), SecretStr("sesame")
    site.script(as_json({"your key": "sesame"}))
    site.script(Response("[7]", headers={"Set-Cookie": "key=sesame"}))
    ask(http, site, key=key)
    ask(http, site, key=key)
    (entry,) = (tmp_path / "replies").iterdir()
    assert b"sesame" not in entry.read_bytes()
    entry.write_bytes(entry.read_bytes().replace(b"[7]", b"[8]"))
    assert ask(http, site) == {"answer": 42}


def test_the_cache_is_trimmed(open_http, site, tmp_path):
    http = open_http(http_cache_bytes=3000)
    for n in range(10):
        http.page(site.add(f"/{n}", "A", "word " * 100))
    assert 0 < sum(path.stat().st_size for path in (tmp_path / "replies").iterdir()) <= 3000


def test_requests_to_one_host_are_spaced_and_others_are_not_held_up(open_http, site, clock):
    http = open_http(host_interval=2, http_cache_seconds=0)
    with Site() as other:
        other.routes["/api"] = as_json(1)
        for server in (site, other, site, site):
            ask(http, server)
    assert clock.waits == [2, 2]


def test_an_exclusive_service_is_spaced_across_processes(open_http, site, clock, tmp_path):
    program = (
        "import sys, pathlib; from research.sources.http import *;"
        f"Clock.now = lambda _: {START - 1};"
        "Http(SourceSettings(), pathlib.Path(sys.argv[1])).call(Service('', sys.argv[2], exclusive=True), '/api', len)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path, site.url], check=True)
    ask(open_http(http_cache_seconds=0), site, interval=3, exclusive=True)
    assert clock.waits == [2]


def test_an_exclusive_service_gets_one_request_at_a_time(open_http, site):
    serving = threading.Lock()

    def alone(_):
        if is_alone := serving.acquire(blocking=False):
            site.closing.wait(0.02)
            serving.release()
        return as_json(is_alone)

    site.routes["/api"] = alone
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda _: ask(open_http(http_cache_seconds=0), site, exclusive=True), range(4)))


@pytest.mark.parametrize("is_silent", [False, True])
def test_closing_ends_a_request_that_is_waiting(site, tmp_path, is_silent):
    http = Http(SourceSettings(http_max_wait=600), tmp_path)

    def stall(_):
        threading.Timer(0.05, http.close).start()
        site.closing.wait(None if is_silent else 0)
        return Response(status=429, headers={"Retry-After": "500"})

    site.script(stall)
    with pytest.raises(FinalError, match="closed"):
        ask(http, site)


def test_the_user_agent_carries_the_contact(open_http, site):
    ask(open_http(contact="me@example.org\r\nX-Other: é"), site)
    assert "(me@example.org" in site.requests[0].headers["user-agent"]
    assert "x-other" not in site.requests[0].headers


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_certificates_are_checked_against_the_system_variables(tmp_path, monkeypatch, variable):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=site.test"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), critical=False)
    pem, file = serialization.Encoding.PEM, tmp_path / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)

    def fetch(host):
        http = Http(SourceSettings(host_interval=0), tmp_path, Transport(lambda *_: ["127.0.0.1"]))
        return http.page(f"https://{host}:{site.port}/a", trusted=True)

    with Site(tls) as site:
        site.add("/a", "A", "Text.")
        with pytest.raises(FinalError, match="certificate"):
            fetch("site.test")
        monkeypatch.setenv(variable, str(file))
        assert b"Text." in fetch("site.test").body
        with pytest.raises(FinalError, match="certificate"):
            fetch("another.test")


def test_a_host_that_was_never_reached_is_owed_no_pause(tmp_path):
    def offline(_host, _port):
        raise OSError("Temporary failure in name resolution")

    clock = InstantClock()
    http = Http(SourceSettings(http_backoff=0), tmp_path, Transport(offline), clock)
    with pytest.raises(BusyError, match="Could not look up"):
        http.call(Service("Slow", "https://slow.test", interval=6), "/api", json.loads)
    assert not clock.waits
