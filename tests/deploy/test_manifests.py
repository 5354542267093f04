"""Compose, Kubernetes and systemd files: their own tools read them, and the product accepts what they set."""

import json
import os
import re
import shutil
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

from issuetracker.settings import Settings
from tests.support.deploy_tools import DEPLOY, program, run, yaml_documents
from tests.support.product import COMMAND

SECRETS = {"POSTGRES_PASSWORD": "pg-secret", "API_TOKEN": "api-secret", "RENDERER_TOKEN": "renderer-secret"}
# After SHUTDOWN_TIMEOUT a worker still publishes, commits and closes its connections.
NEEDED_GRACE = Settings().shutdown_timeout + 10
UNITS = sorted((DEPLOY / "systemd").glob("*.service"))


def as_settings(environment):
    assert {name.lower() for name in environment} <= set(Settings.model_fields)
    return Settings.model_validate({name.lower(): value for name, value in environment.items()})


def compose_command(folder, secrets):
    shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns(".env"))
    (folder / "deploy/.env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
    return [program("docker-compose"), "--file", folder / "deploy/compose.yaml", "config", "--format=json"]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    command = compose_command(tmp_path_factory.mktemp("compose"), SECRETS | {"LLM_API_KEY": "model-secret"})
    return json.loads(run(*command, env={"PATH": os.defpath}))["services"]


@pytest.fixture(scope="module")
def objects():
    built = yaml_documents(run(program("kustomize"), "build", DEPLOY / "kubernetes"))
    # Without the hash that a generated name ends in.
    return {(item["kind"], re.sub(r"-\w{10}$", "", item["metadata"]["name"])): item for item in built}


@pytest.mark.parametrize("name", ["console", "worker"])
def test_compose_wires_each_worker_to_the_other_services(services, name):
    service = services[name]
    settings = as_settings({k: v for k, v in service["environment"].items() if k != "POSTGRES_PASSWORD"})
    renderer = as_settings(services["renderer"]["environment"])
    assert (
        settings.database_url.get_secret_value()
        == "postgresql://issuetracker:pg-secret@postgres/issuetracker"
    )
    assert (
        f"//{settings.kafka_bootstrap_servers}"
        in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    )
    assert settings.renderer_url == f"http://renderer:{renderer.renderer_addr[1]}"
    assert settings.renderer_token == renderer.renderer_token
    assert settings.api_token and settings.llm_api_key
    assert settings.raw_store_url and settings.aws_endpoint_url == "http://raw-store:8333"
    assert services["raw-store"]["environment"].items() <= service["environment"].items()
    assert service["stop_grace_period"] == "1m0s" and NEEDED_GRACE <= 60

    [config] = yaml_documents((DEPLOY / "prometheus/prometheus.yml").read_text())
    [discovery] = config["scrape_configs"][0]["dns_sd_configs"]
    assert name in discovery["names"] and discovery["port"] == settings.http_addr[1]


def test_the_kubernetes_raw_store_is_where_the_workers_look(tmp_path):
    folder = shutil.copytree(DEPLOY / "kubernetes", tmp_path / "kubernetes")
    text = (folder / "kustomization.yaml").read_text()
    (folder / "kustomization.yaml").write_text(text.replace("#components", "components"))
    built = yaml_documents(run(program("kustomize"), "build", folder))
    [settings] = [as_settings(item["data"]) for item in built if item["kind"] == "ConfigMap"]
    addresses = [
        f"http://{item['metadata']['name']}:{item['spec']['ports'][0]['port']}"
        for item in built
        if item["kind"] == "Service"
    ]
    assert settings.raw_store_url and settings.aws_endpoint_url in addresses and settings.renderer_url


def test_compose_publishes_on_loopback_and_keeps_the_renderer_apart(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    renderer = services["renderer"]
    assert set(renderer["environment"]) == {"RENDERER_TOKEN"}
    neighbours = {
        name for name, other in services.items() if set(other["networks"]) & set(renderer["networks"])
    }
    assert neighbours == {"console", "worker", "renderer"}


def test_compose_builds_stages_that_the_dockerfile_has(services):
    stages = re.findall(r"^FROM \S+ AS (\S+)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    targets = {service["build"]["target"] for service in services.values() if "build" in service}
    assert targets == {"worker", "renderer"} <= set(stages)


def test_compose_names_a_missing_secret(tmp_path):
    command = compose_command(tmp_path, SECRETS | {"API_TOKEN": ""})
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": os.defpath})
    assert done.returncode and "API_TOKEN" in done.stderr


@pytest.mark.parametrize(
    ("name", "ready", "address"),
    [("issuetracker", "/readyz", "http_addr"), ("issuetracker-renderer", "/healthz", "renderer_addr")],
)
def test_a_pod_is_probed_unprivileged_and_given_time_to_stop(objects, name, ready, address):
    template = objects["Deployment", name]["spec"]["template"]
    pod = template["spec"]
    [container] = pod["containers"]
    assert objects["Service", name]["spec"]["selector"] == template["metadata"]["labels"]
    assert pod["terminationGracePeriodSeconds"] >= NEEDED_GRACE
    assert pod["securityContext"]["runAsNonRoot"]
    assert container["ports"] == [{"name": "http", "containerPort": getattr(Settings(), address)[1]}]
    probes = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
    assert probes == ["/healthz", "/healthz", ready]
    assert {variable["name"].lower() for variable in container["env"]} <= set(Settings.model_fields)


def test_the_config_map_holds_settings_that_lead_to_the_renderer(objects):
    settings = as_settings(objects["ConfigMap", "issuetracker"]["data"])
    [port] = objects["Service", "issuetracker-renderer"]["spec"]["ports"]
    assert settings.renderer_url == f"http://issuetracker-renderer:{port['port']}"


@pytest.mark.parametrize("path", UNITS, ids=lambda path: path.stem)
def test_a_unit_signals_only_the_main_process_and_waits_for_it(path, tmp_path):
    unit = ConfigParser(interpolation=None)
    unit.read(path)
    service = unit["Service"]
    assert service["KillMode"] == "mixed"
    assert int(service["TimeoutStopSec"]) >= NEEDED_GRACE
    assert service.get("User", "root") != "root" or service.getboolean("DynamicUser")
    as_settings(dict(pair.split("=") for pair in service.get("Environment", "").split()))
    assert "Usage" in run(COMMAND, *service["ExecStart"].split()[1:], "--help")

    if analyze := shutil.which("systemd-analyze"):
        copy = tmp_path / path.name
        copy.write_text(path.read_text().replace("/opt/issuetracker/bin", str(Path(sys.executable).parent)))
        # It only warns of a key that it does not know.
        done = subprocess.run([analyze, "verify", copy], capture_output=True, text=True)
        assert done.returncode == 0 and path.name not in done.stderr, done.stderr
