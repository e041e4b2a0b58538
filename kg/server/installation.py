"""What the server needs, downloaded on first use: Java and Maven from conda-forge if the machine has none, then Neo4j.

Maven uses the machine's proxy and certificates. Neo4j and its Browser are GPL software, so knowhen ships neither.
"""

import hashlib
import json
import os
import re
import shutil
import ssl
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit
from urllib.request import getproxies

from kg.errors import DatabaseError
from kg.server.home import Say, locked, remove_tree, require_space
from kg.server.processes import python_call

_SUPPORTED = (17, 21)
_FETCH_SECONDS = 1800
_SPEAK_UTF_8 = ("-Dsun.stderr.encoding=UTF-8", "-Dstderr.encoding=UTF-8")
"""For Java 17 and 21, which would otherwise write in a Windows code page."""


VERSION = "5.26.30"
_BROWSER_VERSION = "5.24.0"
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_DOWNLOAD_SECONDS = 1800
_POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>knowhen</groupId><artifactId>server</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{_BROWSER_VERSION}</version>
    </dependency>
  </dependencies>
</project>
"""

_STORE_PASSWORD = "changeit"  # Java's customary one. The store holds public certificates only.


@dataclass(frozen=True)
class Java:
    program: Path
    home: Path
    version: str

    def __str__(self) -> str:
        return f"{self.version} ({self.program})"


def find_java(cache: Path) -> Java | None:
    for program in _java_candidates(cache):
        java = _ask_version(program)
        if java and int(java.version.partition(".")[0]) in _SUPPORTED:
            return java
    return None


def provide_java(cache: Path, say: Say) -> Java:
    if java := find_java(cache):
        return java
    _fetch(cache / "java", "openjdk 21.*", "Java 21", megabytes=1200, say=say)
    if java := find_java(cache):
        return java
    raise DatabaseError(f"The Java in {cache / 'java'} does not run. Delete that folder, or install Java 17 or 21.")


def provide_maven(cache: Path, say: Say) -> str:
    if maven := shutil.which("mvn"):
        return maven
    prefix = cache / "maven"
    _fetch(prefix, "maven 3.*", "Maven", megabytes=200, say=say)
    if maven := _program_in(prefix, "mvn", ("opt/maven/bin", "bin", "Library/bin", "Scripts")):
        return maven
    raise DatabaseError(f"The Maven in {prefix} is damaged. Delete that folder, or install Maven.")


def _java_candidates(cache: Path) -> Iterator[str]:
    if (home := os.environ.get("JAVA_HOME")) and (program := _program_in(Path(home), "java", ("bin",))):
        yield program
    if program := shutil.which("java"):
        yield program
    folders = ("lib/jvm/bin", "Library/lib/jvm/bin", "bin", "Library/bin")
    if _is_complete(cache / "java") and (program := _program_in(cache / "java", "java", folders)):
        yield program


def _program_in(prefix: Path, name: str, folders: tuple[str, ...]) -> str | None:
    return next(filter(None, (shutil.which(name, path=prefix / folder) for folder in folders)), None)


def _ask_version(program: str) -> Java | None:
    """Run a Java to learn its version. None if it does not run, as macOS's placeholder does not."""
    try:
        answer = subprocess.run(
            [program, "-Xmx32m", *_SPEAK_UTF_8, "-XshowSettings:properties", "-version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            env={**os.environ, **java_locale()},
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    text = answer.stderr.decode(errors="replace")
    home = re.search(r"java\.home = (.+)", text)
    version = re.search(r"java\.version = (\d[\d.]*)", text)
    if answer.returncode or not home or not version:
        return None
    # A version manager's shim picks its Java by folder and variables, so the real program is what gets run.
    folder = Path(home[1].strip())
    return Java(Path(_program_in(folder, "java", ("bin",)) or program), folder, version[1])


def java_locale() -> dict[str, str]:
    """The variables that make Java use UTF-8.

    On Linux, Java decodes paths by the locale, and under cron's plain C it loses every name outside ASCII.
    """
    return {"LC_ALL": "C.UTF-8"} if sys.platform == "linux" and sys.getfilesystemencoding() == "utf-8" else {}


def _is_complete(prefix: Path) -> bool:
    return (prefix / "complete").exists()


def _fetch(prefix: Path, spec: str, name: str, megabytes: int, say: Say) -> None:
    """Install a conda-forge package.

    Conda packages embed their path, so they are installed in place, and count only once marked complete.
    """
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locked(prefix.with_suffix(".lock"), say, f"Waiting for another command to download {name}"):
        if _is_complete(prefix):
            return
        remove_tree(prefix)
        require_space(prefix.parent, megabytes)
        say(f"Downloading {name} from conda-forge (once)")
        command, variables = python_call(install_package)
        try:
            done = subprocess.run(
                [*command, str(prefix), spec],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={**os.environ, **variables},
                timeout=_FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise DatabaseError(f"The download of {name} timed out. Check the network and try again.") from error
        if done.returncode:
            reason = (
                done.stderr.decode(errors="replace").strip().rpartition("\n")[2].strip()[:200] or "it was interrupted"
            )
            raise DatabaseError(
                f"Could not download {name} ({reason}). Check the network and try again, or install {name} yourself."
            )
        (prefix / "complete").touch()


def install_package(folder: str, spec: str) -> NoReturn:
    """Install one conda-forge package, and exit. In a process of its own, rattler's memory and threads end with it."""
    import asyncio

    try:
        asyncio.run(_install_package(Path(folder), spec))
    except Exception as error:  # rattler's errors share no base class.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down.


async def _install_package(prefix: Path, spec: str) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix / "downloads"
    records = await solve(
        ["conda-forge"],
        [spec],
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    if spec.startswith("maven"):  # Its one dependency is a Java, and there is one by now.
        records = [record for record in records if record.name.normalized == "maven"]
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads)


def neo4j_folder(cache: Path) -> Path:
    return cache / f"neo4j-{VERSION}"


def has_neo4j(cache: Path) -> bool:
    """Whether every jar is there at its full size. Cache cleaners delete single files."""
    lib = neo4j_folder(cache) / "lib"
    try:
        sizes = json.loads((lib / "sizes.json").read_bytes())
        return all((lib / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False


def provide_classpath(cache: Path, java: Java, say: Say) -> str:
    """Install whatever is missing, and return what Java needs to find it."""
    lib = provide_neo4j(cache, java, say)
    # Jetty cannot serve Browser from a jar whose path has a space or another script in it, but can from a folder.
    pages = lib.with_name("pages")
    if not pages.exists():
        with locked(cache / "neo4j.lock", say, "Waiting for another command to unpack Neo4j Browser"):
            if not pages.exists():
                draft = pages.with_suffix(".draft")
                remove_tree(draft)
                with zipfile.ZipFile(lib / f"neo4j-browser-{_BROWSER_VERSION}.jar") as jar:
                    jar.extractall(draft, [name for name in jar.namelist() if name.startswith("browser/")])
                draft.rename(pages)
    return os.pathsep.join([str(pages), str(lib / "*")])


def provide_neo4j(cache: Path, java: Java, say: Say) -> Path:
    """Return the folder of jars, which appears whole or not at all."""
    lib = neo4j_folder(cache) / "lib"
    if has_neo4j(cache):
        return lib
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache / "neo4j.lock", say, "Waiting for another command to download Neo4j"):
        if has_neo4j(cache):
            return lib
        require_space(cache, 400)
        maven = provide_maven(cache, say)
        say(f"Downloading Neo4j {VERSION} Community (once, 170 MB)")
        # An interrupted download resumes from what is in here. Its Maven may live on, so each try has its own folder.
        downloads = cache / "downloads"
        downloads.mkdir(exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=downloads))
        _download(maven, java, draft)
        jars = sorted((draft / "lib").glob("*.jar"))
        if not jars or not all(zipfile.is_zipfile(jar) for jar in jars):
            remove_tree(downloads)
            raise DatabaseError("The download of Neo4j was damaged, and has been deleted. Run the command again.")
        (draft / "lib" / "sizes.json").write_text(json.dumps({jar.name: jar.stat().st_size for jar in jars}))
        remove_tree(lib.parent)
        lib.parent.mkdir()
        (draft / "lib").rename(lib)
        remove_tree(downloads)
    return lib


def _download(maven: str, java: Java, draft: Path) -> None:

    (draft / "pom.xml").write_text(_POM, encoding="utf-8")
    options = proxy_options()
    failure = _run_maven(maven, java, draft, options)
    if failure and ("PKIX" in failure or "trustAnchors" in failure):
        # Behind a proxy that signs TLS itself, the system trusts the proxy and Java's own list does not.
        failure = _run_maven(maven, java, draft, options + trust_options(draft))
    if not failure:
        return
    require_space(draft, 20)
    log = draft.parent / "maven.log"
    log.write_text(failure, encoding="utf-8")
    remedy = "Set SSL_CERT_FILE to your proxy's certificates" if "PKIX" in failure else "Check the network"
    raise DatabaseError(f"Could not download Neo4j (see {log}). {remedy} and try again, or set NEO4J_URI.")


def _run_maven(maven: str, java: Java, draft: Path, options: list[str]) -> str | None:
    """Return what Maven printed if it failed."""
    command = [maven, "--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots", _COPY_GOAL]
    command += [f"-Dmaven.repo.local={draft.parent / 'repository'}", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
    java_options = " ".join(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", *options, os.environ.get("MAVEN_OPTS", "")])
    try:
        done = subprocess.run(
            command,
            cwd=draft,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, **java_locale(), "JAVA_HOME": str(java.home), "MAVEN_OPTS": java_options},
            timeout=_DOWNLOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"Maven did not finish in {_DOWNLOAD_SECONDS} s."
    return (
        f"{done.stdout.decode(errors='replace')}\nMaven's exit status: {done.returncode}" if done.returncode else None
    )


def proxy_options() -> list[str]:
    """Java's options for the proxy in HTTPS_PROXY.

    Java ignores HTTPS_PROXY. A proxy's login is left to Maven's settings.xml, to stay off the command line.
    """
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
