"""Installing and starting on machines unlike the one that runs the tests."""

import ssl
import tomllib
from pathlib import Path

import certifi
import pytest
from packaging.requirements import Requirement

from kg.errors import ModelError
from kg.server import installation
from research import doctor
from research.config import Settings
from research.models import loading


def test_java_is_found_though_it_writes_in_a_windows_code_page(tmp_path, monkeypatch):
    java = installation.find_java(Settings().cache)
    options = "-Dfile.encoding=Cp1252 -Dsun.stderr.encoding=Cp1252 -Dstderr.encoding=Cp1252 -Duser.name=José"
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", options)
    monkeypatch.setattr("os.fsdecode", lambda name: name.decode() if isinstance(name, bytes) else str(name))
    assert java and installation._ask_version(str(java.program)) == java


def test_on_a_mac_java_trusts_the_certificates_of_the_keychain(tmp_path, monkeypatch):
    pem = Path(certifi.where()).read_text(encoding="utf-8")
    one = pem[pem.index("-----BEGIN") : pem.index("-----END")] + "-----END CERTIFICATE-----\n"
    monkeypatch.setattr(installation.ssl, "create_default_context", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    monkeypatch.setattr(installation.sys, "platform", "darwin")
    monkeypatch.setattr(installation, "_keychain", lambda: one)
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(variable, raising=False)
    installation.trust_options(tmp_path)
    assert ssl.PEM_cert_to_DER_cert(one) in (tmp_path / "trusted.jks").read_bytes()


def test_an_intel_mac_needs_no_torch_and_is_told_which_models_do(tmp_path, monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    wanted = {r.name for r in map(Requirement, project["dependencies"]) if not r.marker or r.marker.evaluate(mac)}
    assert not wanted & {"torch", "sentence-transformers"}
    monkeypatch.setattr(loading, "find_spec", lambda _: None)
    with pytest.raises(ModelError, match="Intel Macs"):
        loading.embedder("intfloat/e5-small-v2", tmp_path, print)


def test_a_default_model_is_downloaded_at_a_pinned_revision(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, revision, local_dir: asked.append(revision))
    for name in (Settings().reranker, Settings().entailer):
        loading.fetch(name, ["config.json"], tmp_path, print)
    assert [len(revision) for revision in asked] == [40, 40]


def test_the_model_hubs_client_opens_behind_a_socks_proxy(monkeypatch):
    import huggingface_hub

    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:9")
    huggingface_hub.close_session()
    try:
        assert not huggingface_hub.get_session().is_closed
    finally:
        huggingface_hub.close_session()


def test_doctor_loads_the_entailer_and_advises_a_contact(new_engine):
    resources = new_engine(entailer=Settings().reranker)._resources
    checks = {check.name: check for check in doctor.examine(resources, graph=False, live=False)}
    assert "not an entailment model" in checks["models"].detail
    assert "set `contact`" in checks["sources"].detail
