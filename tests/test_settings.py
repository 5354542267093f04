import os

import pytest
import structlog

from issuetracker.logs import configure_logs
from issuetracker.settings import Settings, SettingsError, load_settings, misspelt_settings
from issuetracker.worker.generate.model_access import provider_configs


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower() in Settings.model_fields]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_an_env_file_is_read_as_people_save_it(env_file, encoding):
    lines = [
        "CRAWL_DELAY=500ms",
        "",
        "# 주석",
        "  llm_enabled = True ",
        'export LLM_PROVIDER="OpenAI, gemini"',
    ]
    env_file.write_bytes("\r\n".join([*lines, "DATABASE_URL=", "OTHER_PROGRAM=1"]).encode(encoding))
    settings = load_settings()
    assert (settings.crawl_delay, settings.llm_enabled, settings.database_url) == (0.5, True, None)
    assert settings.llm_provider == ("openai", "gemini")


def test_the_environment_wins_over_the_file(env_file, monkeypatch):
    env_file.write_text("RAW_RETENTION=5m")
    monkeypatch.setenv("RAW_RETENTION", "7d")
    assert load_settings().raw_retention == 7 * 86400


@pytest.mark.parametrize(
    "line",
    [
        *("CRAWL_DELAY=soon", "CRAWL_DELAY 5", "LLM_PROVIDER=acme", "HTTP_ADDR=localhost"),
        *("ALLOW_NETWORKS=10.0.0.0/33", "DATABASE_URL=mysql://app:hunter22@db/app"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_with_it(env_file, line):
    env_file.write_text(line)
    with pytest.raises(SettingsError, match=line.replace("=", " ").split()[0]) as raised:
        load_settings()
    assert "hunter22" not in str(raised.value)


def test_a_misspelt_setting_gets_a_warning_and_another_programs_does_not(env_file, product):
    env_file.write_text("CRAWL_DELEY=hunter22\nPOSTGRES_PASSWORD=1\nOTHER_PROGRAM=1\nllm_enabled=false\n")
    [warning] = misspelt_settings()
    assert '"CRAWL_DELEY"' in warning and '"CRAWL_DELAY"' in warning and "hunter22" not in warning
    assert warning in product.run("failures").stderr


def test_a_key_goes_to_its_own_provider_only():
    values = {"llm_provider": "openai,gemini,anthropic", "llm_api_key": "first", "gemini_api_key": "second"}
    configs = provider_configs(Settings.model_validate(values | {"llm_base_url": "http://localhost:1"}))
    assert [(config.api_key, config.base_url) for config in configs] == [
        ("first", "http://localhost:1"),
        ("second", None),
        (None, None),
    ]


@pytest.mark.parametrize("style", ["json", "text"])
def test_logs_hold_no_secret_and_no_control_character(capsys, style):
    settings = Settings.model_validate(
        {"database_url": "postgresql://app:hunter22@db/app", "api_token": "t0ken-1"}
    )
    configure_logs("info", style, settings.secrets())
    try:
        cause = "hunter22 t0ken-1 http://me:open-sesame@proxy.example \x1b[2J\nforged"
        structlog.get_logger().warning("it failed", cause=cause)
    finally:
        structlog.reset_defaults()
    [line] = capsys.readouterr().err.splitlines()
    assert "proxy.example" in line
    assert not [text for text in ("hunter22", "t0ken-1", "open-sesame", "\x1b") if text in line]
