"""Neo4j and its Browser, downloaded by Maven. They are GPL software, so knowhen ships neither."""

import json
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

from kg.errors import DatabaseError
from kg.server.disk import Say, locked, remove_tree, require_space
from kg.server.toolchain import Java, java_locale, provide_maven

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


def folder(cache: Path) -> Path:
    return cache / f"neo4j-{VERSION}"


def installed(cache: Path) -> bool:
    """Whether every jar is there at its full size. Cache cleaners delete single files."""
    lib = folder(cache) / "lib"
    try:
        sizes = json.loads((lib / "sizes.json").read_bytes())
        return all((lib / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False


def provide_classpath(cache: Path, java: Java, say: Say) -> str:
    """Install whatever is missing, and return what Java needs to find it."""
    lib = provide(cache, java, say)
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


def provide(cache: Path, java: Java, say: Say) -> Path:
    """Return the folder of jars, which appears whole or not at all."""
    lib = folder(cache) / "lib"
    if installed(cache):
        return lib
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache / "neo4j.lock", say, "Waiting for another command to download Neo4j"):
        if installed(cache):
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
    from kg.server import network  # Its imports would slow every command, for the sake of the first.

    (draft / "pom.xml").write_text(_POM, encoding="utf-8")
    options = network.proxy_options()
    failure = _run_maven(maven, java, draft, options)
    if failure and ("PKIX" in failure or "trustAnchors" in failure):
        # Behind a proxy that signs TLS itself, the system trusts the proxy and Java's own list does not.
        failure = _run_maven(maven, java, draft, options + network.trust_options(draft))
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
