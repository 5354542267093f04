"""Settings, read once from the environment and `.env`."""

import io
import ipaddress
import os
import re
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from dotenv import dotenv_values
from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from issuetracker.bus.kafka.config import KafkaConfig
from issuetracker.cores import usable_cores
from issuetracker.domain.durations import parse_duration
from issuetracker.domain.spelling import did_you_mean
from issuetracker.domain.text import decode_saved_text

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class SettingsError(Exception):
    pass


def _items(value: Any) -> Any:
    return [item for item in re.split(r"[,\s]+", value) if item] if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _upper(value: Any) -> Any:
    return value.upper() if isinstance(value, str) else value


def _networks(value: Any) -> list[Network]:
    return [ipaddress.ip_network(item, strict=False) for item in _items(value)]


def _address(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    host, _, port = value.rpartition(":")
    if not port.isdigit() or int(port) > 65535:
        raise ValueError("write it as host:port, such as 127.0.0.1:8080")
    return (host.strip("[]") or ("0.0.0.0" if ":" in value else "127.0.0.1"), int(port))


def _starts_with(*schemes: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if isinstance(value, str) and not value.lower().startswith(schemes):
            raise ValueError(f"it must start with {' or '.join(schemes)}")
        return value

    return BeforeValidator(check)


def _store_url(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (found := re.fullmatch(r"(?i)(file)(:///[^?#]+)|(s3)(://[\w.-]+(?:/[^?#]*)?)", value)):
        raise ValueError(
            "write it as file:///absolute/folder or s3://bucket/prefix. A bucket's server and keys go in "
            "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    return (found[1] or found[3]).lower() + (found[2] or found[4]).rstrip("/")


Duration = Annotated[float, BeforeValidator(parse_duration)]
PositiveDuration = Annotated[Duration, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Address = Annotated[tuple[str, int], NoDecode, BeforeValidator(_address)]
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_items)]
HttpUrl = Annotated[str | None, _starts_with("http://", "https://")]
Provider = Annotated[Literal["gemini", "openai", "anthropic"], BeforeValidator(_lower)]
BodyFormat = Annotated[Literal["markdown", "html"], BeforeValidator(_lower)]


class Settings(BaseSettings):
    """docs/settings.md describes each."""

    model_config = SettingsConfigDict(extra="ignore", frozen=True, hide_input_in_errors=True)

    database_url: Annotated[SecretStr | None, _starts_with("postgresql://", "postgres://")] = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("issuetracker"))
    raw_store_url: Annotated[str | None, BeforeValidator(_store_url)] = None
    aws_endpoint_url: HttpUrl = None
    aws_region: str | None = None
    aws_access_key_id: str | None = None
    aws_secret_access_key: SecretStr | None = None

    kafka_bootstrap_servers: str | None = None
    kafka_topic_prefix: str = "issuetracker"
    kafka_group_id: str | None = None
    kafka_partitions: Count = 6
    kafka_replication_factor: Count | None = None
    kafka_max_message_bytes: Annotated[int, Field(ge=10_000)] = 16 * 1024 * 1024
    kafka_security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], BeforeValidator(_upper)
    ] = "PLAINTEXT"
    kafka_sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(_upper)
    ] = "PLAIN"
    kafka_sasl_username: str | None = None
    kafka_sasl_password: SecretStr | None = None
    kafka_ssl_ca_file: Path | None = None
    kafka_ssl_cert_file: Path | None = None
    kafka_ssl_key_file: Path | None = None

    llm_enabled: bool = False
    llm_provider: Annotated[tuple[Provider, ...], NoDecode, BeforeValidator(_items), Field(min_length=1)] = (
        "gemini",
    )
    llm_model: str | None = None
    llm_timeout: PositiveDuration = 60.0
    llm_api_key: SecretStr | None = None
    llm_base_url: HttpUrl = None
    llm_max_output_tokens: Count | None = None
    llm_max_prompt_bytes: Annotated[int, Field(ge=6000)] | None = None
    gemini_api_key: SecretStr | None = None
    openai_api_key: SecretStr | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_workspace_id: str | None = None
    llm_daily_limit: Annotated[int, Field(ge=0)] = 1000
    llm_host_daily_limit: Annotated[int, Field(ge=0)] = 30
    llm_concurrency: Count = 8

    auto_enable: bool = False
    generic_fallback: bool | None = None
    sample_wait: Duration = 6.0
    rule_cooldown: Duration = 86400.0
    rule_cache_ttl: Duration = 300.0
    rule_miss_ttl: Duration = 30.0

    body_formats: Annotated[tuple[BodyFormat, ...], NoDecode, BeforeValidator(_items)] = ()
    webhook_url: Annotated[SecretStr | None, _starts_with("http://", "https://")] = None
    webhook_alerts_url: Annotated[SecretStr | None, _starts_with("http://", "https://")] = None
    webhook_secret: SecretStr | None = None

    crawl_delay: Duration = 1.0
    user_agent: str = Field(
        default_factory=lambda: f"issuetracker/{version('issuetracker')} (crawler)", pattern=r"^[ -~]+$"
    )
    allow_networks: Annotated[tuple[Network, ...], NoDecode, BeforeValidator(_networks)] = ()
    dns_servers: Words = ()
    fetch_timeout: PositiveDuration = 30.0
    fetch_concurrency: Count = 64
    retry_limit: Count = 8
    retry_delay: Duration = 5.0
    pagination_limit: Count = 10
    source_min_interval: PositiveDuration = 60.0
    source_max_interval: PositiveDuration = 3600.0
    article_revisit: PositiveDuration = 6 * 3600.0

    parse_processes: Count = Field(default_factory=lambda: usable_cores())
    parse_timeout: PositiveDuration = 10.0
    shutdown_timeout: Duration = 20.0
    stall_timeout: PositiveDuration = 120.0

    raw_retention: PositiveDuration = 7 * 86400.0
    version_retention: PositiveDuration = 365 * 86400.0
    failure_retention: PositiveDuration = 30 * 86400.0
    seen_retention: PositiveDuration = 90 * 86400.0
    queue_retention: PositiveDuration = 7 * 86400.0
    parked_retention: PositiveDuration = 30 * 86400.0
    parked_host_limit: Count = 50_000

    renderer_url: HttpUrl = None
    renderer_token: SecretStr | None = None
    renderer_addr: Address = ("127.0.0.1", 8090)
    renderer_concurrency: Count = 4
    chromium_path: Path | None = None

    http_addr: Address = ("127.0.0.1", 8080)
    api_token: SecretStr | None = None
    extract_timeout: PositiveDuration = 60.0
    extract_concurrency: Count = 16

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = "info"
    log_format: Annotated[Literal["auto", "json", "text"], BeforeValidator(_lower)] = "auto"

    @classmethod
    def settings_customise_sources(cls, *args: Any, **sources: Any) -> tuple[Any, ...]:
        # `load_settings` gathers the values, so a Settings made in code owes nothing to the environment.
        return (sources["init_settings"],)

    def kafka_config(self) -> KafkaConfig | None:
        if not self.kafka_bootstrap_servers:
            return None
        return KafkaConfig(
            self.kafka_bootstrap_servers,
            self.kafka_topic_prefix,
            self.kafka_group_id,
            self.kafka_partitions,
            self.kafka_replication_factor,
            self.kafka_max_message_bytes,
            self.kafka_security_protocol,
            self.kafka_sasl_mechanism,
            self.kafka_sasl_username,
            self.kafka_sasl_password.get_secret_value() if self.kafka_sasl_password else None,
            self.kafka_ssl_ca_file,
            self.kafka_ssl_cert_file,
            self.kafka_ssl_key_file,
        )

    def s3_access(self) -> dict[str, str]:
        """These four may stand in `.env`. The bucket's client reads AWS's other variables by itself."""
        values = {name: value for name, value in self if name.startswith("aws_") and value}
        return {n: v.get_secret_value() if isinstance(v, SecretStr) else v for n, v in values.items()}

    def secrets(self) -> list[str]:
        """Every value that must stay out of logs."""
        values = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        return values + [found[1] for value in values if (found := re.search(r"://[^:/]*:([^@]+)@", value))]


def _env_file(path: Path) -> dict[str, str | None]:
    if not path.is_file():
        return {}
    try:
        text = decode_saved_text(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path}: {error}") from None
    for number, line in enumerate(text.splitlines(), 1):
        name = re.match(r"\s*(?:export\s+)?(\w*)", line)
        if name and name[1].lower() in Settings.model_fields:
            values = dotenv_values(stream=io.StringIO(line), interpolate=False)
            if None in values.values() or not values:
                raise SettingsError(f"{path}, line {number}: write it as {name[1].upper()}=value")
    return dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False)


def misspelt_settings() -> list[str]:
    """A warning for each name in `.env` that is nearly a setting's. Other programs may share the file."""
    known = [name.upper() for name in Settings.model_fields]
    return [
        f'.env: "{name}" is not a setting, and is ignored{hint}'
        for name in _env_file(Path(".env"))
        if name.upper() not in known and (hint := did_you_mean(name, known))
    ]


def load_settings() -> Settings:
    """The environment wins over `.env`. Names are read in any letter case, and an empty value is unset."""
    values = {
        name.lower(): value.strip()
        for source in (_env_file(Path(".env")), os.environ)
        for name, value in source.items()
        if value is not None and name.lower() in Settings.model_fields
    }
    try:
        settings = Settings.model_validate({name: value for name, value in values.items() if value})
        settings.kafka_config()
    except ValidationError as error:
        faults = (
            f"{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors(include_input=False)
        )
        raise SettingsError("; ".join(faults)) from None
    except ValueError as error:
        raise SettingsError(str(error)) from None
    return settings
