"""The providers that can be asked, and what each needs before it can be."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

DEFAULT_MODELS = {
    "gemini": "gemini-3.5-flash-lite",
    "openai": "gpt-6-luna",
    "anthropic": "claude-haiku-5-5",
}

# Always passed to the SDK, which would otherwise send the key wherever its own variables point.
_OFFICIAL_URLS = {
    "gemini": "https://generativelanguage.googleapis.com",
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}

# What each SDK appends by itself, and people often paste along with the address.
_APPENDED_PATHS = {
    "gemini": r"/(v1(?:alpha|beta)?)$",
    "openai": r"/chat/completions$",
    "anthropic": r"/v1(/messages)?$",
}


@dataclass(frozen=True, slots=True)
class ProviderConfig:
    name: str
    api_key: str | None = field(repr=False)
    model: str | None = None
    base_url: str | None = None
    timeout: float = 60.0
    max_output_tokens: int | None = None
    workspace_id: str | None = None  # Anthropic's.

    @property
    def key(self) -> str:
        return (self.api_key or "").strip()

    @property
    def model_name(self) -> str:
        return self.model or DEFAULT_MODELS[self.name]

    @property
    def endpoint(self) -> str:
        if not self.base_url:
            return _OFFICIAL_URLS[self.name]
        return re.sub(_APPENDED_PATHS[self.name], "", self.base_url.strip().rstrip("/"))

    @property
    def gemini_version(self) -> str | None:
        """The API version in the address, else the one that has the model. None leaves it to the SDK."""
        if pasted := re.search(_APPENDED_PATHS["gemini"], (self.base_url or "").strip().rstrip("/")):
            return pasted[1]
        return "v1beta" if self.model_name.endswith("-latest") else None

    @property
    def is_compatible_server(self) -> bool:
        """Some server that speaks OpenAI's format, such as llama.cpp, Ollama or vLLM."""
        return self.name == "openai" and self.endpoint != _OFFICIAL_URLS["openai"]


def setup_problem(config: ProviderConfig) -> str | None:
    """Why this provider cannot be asked, and what to do about it."""
    name = config.name
    if name not in DEFAULT_MODELS:
        return f"{name}: not a known provider; LLM_PROVIDER takes {', '.join(DEFAULT_MODELS)}"
    if not _is_plain_http_url(config.endpoint):
        return f"{name}: LLM_BASE_URL must be an http(s) address without a password or a query"
    if not config.key and not config.is_compatible_server:
        return f"{name}: no API key; set {name.upper()}_API_KEY"
    if not (config.key.isascii() and config.key.isprintable()):
        return f"{name}: the API key holds a character that no key has; copy it again"
    if config.workspace_id and not re.fullmatch(r"[!-~]+", config.workspace_id):
        return f"{name}: ANTHROPIC_WORKSPACE_ID holds a character that no id has; copy it again"
    return None


def _is_plain_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and parts.scheme in ("http", "https") and not parts.query and "@" not in parts.netloc
