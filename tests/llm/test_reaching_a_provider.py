"""API versions, workspaces and proxies."""

from dataclasses import replace

import pytest

from issuetracker.llm.providers import ProviderConfig
from issuetracker.renderer.proxy import GuardedProxy
from issuetracker.settings import Settings
from issuetracker.worker.generate.model_access import provider_configs
from tests.support.model_server import KEY, PROVIDERS, Failure


class ToLoopback:
    """Has the SOCKS proxy take every name to this machine."""

    def __init__(self):
        self.hosts = []

    async def addresses_of(self, host):
        self.hosts.append(host)
        return ["127.0.0.1"]


@pytest.fixture
def set_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return lambda url: monkeypatch.setenv("ALL_PROXY", url)


@pytest.mark.parametrize(
    ("pasted", "name", "version"),
    [
        ("", "gemini-3.5-flash-lite", "v1"),
        ("/v1beta", "gemini-3.5-flash-lite", "v1beta"),
        ("/v1beta/", "gemini-flash-latest", "v1beta"),
        ("", "gemini-flash-latest", "v1beta"),
        ("/v1", "gemini-flash-latest", "v1"),
    ],
)
async def test_geminis_version_is_the_pasted_one_or_the_models(model, asker_of, pasted, name, version):
    await asker_of(ProviderConfig("gemini", KEY, name, model.url + pasted)).ask()

    assert model.calls[0].path == f"/{version}/models/{name}:generateContent"


async def test_the_workspace_id_goes_to_anthropic_alone(model, asker_of):
    model.script = lambda call: "{}" if "anthropic-workspace-id" in call.headers else Failure(503)
    settings = Settings(llm_provider=PROVIDERS, anthropic_workspace_id="wrkspc_01")
    configs = [
        replace(config, api_key=KEY, base_url=model.base_url(config.name))
        for config in provider_configs(settings)
    ]

    assert (await asker_of(*configs).ask()).provider == "anthropic"
    assert [call.headers.get("anthropic-workspace-id") for call in model.calls] == [None, None, "wrkspc_01"]


async def test_a_key_that_needs_a_workspace_names_the_setting(model, asker_of):
    model.script = lambda call: Failure(400, "anthropic-workspace-id is required with an identity-linked key")

    assert "check ANTHROPIC_WORKSPACE_ID" in (await asker_of(model.config("anthropic")).failure()).message
    assert "anthropic-workspace-id" not in model.calls[0].headers


def test_a_mangled_workspace_id_is_named(model, asker_of):
    [problem] = asker_of(model.config("anthropic", workspace_id="wrkspc_01\u200b")).chain.problems

    assert "ANTHROPIC_WORKSPACE_ID" in problem


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
async def test_no_proxy_stands_before_a_server_on_loopback(model, asker_of, set_proxy, provider, scheme):
    names = ToLoopback()
    async with GuardedProxy(names) as proxy:
        set_proxy(proxy.url.replace("socks5", scheme))
        await asker_of(model.config(provider)).ask()

    assert (len(model.calls), names.hosts) == (1, [])


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_any_other_server_is_reached_through_the_socks_proxy(model, asker_of, set_proxy, provider):
    names = ToLoopback()
    base_url = model.base_url(provider).replace("127.0.0.1", "model.localhost")
    async with GuardedProxy(names) as proxy:
        set_proxy(proxy.url)
        await asker_of(ProviderConfig(provider, KEY, base_url=base_url)).ask()

    assert (len(model.calls), names.hosts) == (1, ["model.localhost"])
