"""Java options that give Maven the proxy and the certificates that the rest of the machine uses."""

import hashlib
import os
import ssl
import struct
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies

_STORE_PASSWORD = "changeit"  # Java's customary one. The store holds public certificates only.


def proxy_options() -> list[str]:
    """Java ignores HTTPS_PROXY. A proxy's login is left to Maven's settings.xml, to stay off the command line."""
    proxies = getproxies()
    if not (address := proxies.get("https")):
        return []
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    hosts = [host.strip().lstrip("*.") for host in proxies.get("no", "").split(",") if host.strip()]
    options = [
        f"-Dhttps.proxyHost={proxy.hostname}",
        f"-Dhttps.proxyPort={proxy.port or 80}",
        "-Daether.connector.http.useSystemProperties=true",
    ]
    if hosts and os.name != "nt":  # Maven's Windows launcher would take the bars for pipes.
        options.append("-Dhttp.nonProxyHosts=" + "|".join(f"{host}|*.{host}" if host else "*" for host in hosts))
    return options


def trust_options(folder: Path) -> list[str]:
    """Write the certificates that Python trusts as a Java key store, for a Java that runs in `folder`."""
    context = ssl.create_default_context()
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        if (bundle := os.environ.get(variable)) and Path(bundle).is_file():
            context.load_verify_locations(bundle)
    if sys.platform == "darwin" and (installed := _keychain()):
        context.load_verify_locations(cadata=installed)
    (folder / "trusted.jks").write_bytes(_key_store(context.get_ca_certs(binary_form=True)))
    # The path is relative because Maven's launcher splits its options at spaces.
    return ["-Djavax.net.ssl.trustStore=trusted.jks", f"-Djavax.net.ssl.trustStorePassword={_STORE_PASSWORD}"]


def _keychain() -> str:
    """The certificates that an administrator installed, such as that of a company's proxy. Python does not see them."""
    command = ["security", "find-certificate", "-a", "-p", "/Library/Keychains/System.keychain"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout


def _key_store(certificates: list[bytes]) -> bytes:
    """The JKS format. `keytool` would take one start of Java for each of some 150 certificates."""
    body = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, certificate in enumerate(certificates):
        alias = str(number).encode()
        body += struct.pack(">IH", 2, len(alias)) + alias
        body += struct.pack(">QH5sI", 0, 5, b"X.509", len(certificate)) + certificate
    sealed = _STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite" + body
    return body + hashlib.sha1(sealed, usedforsecurity=False).digest()
