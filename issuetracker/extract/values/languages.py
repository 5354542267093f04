"""A page's language, from what it declares or else from how it is written."""

import re

_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8})*(?![a-z])")
# Countries, long codes and charsets, which sites write where the language belongs.
_MISTAKES = {
    "kr": "ko",
    "kor": "ko",
    "euc": "",
    "jp": "ja",
    "jpn": "ja",
    "cn": "zh",
    "eng": "en",
    "utf": "",
    "und": "",
}
_SCRIPTS = {"ko": re.compile("[가-힣]"), "ja": re.compile("[ぁ-ゖァ-ヺ]")}
_ENCODINGS = {"cp949": "ko", "cp932": "ja", "euc_jp": "ja", "gbk": "zh", "big5hkscs": "zh"}


def language_tag(text: str) -> str | None:
    """In lower case, with its region if it has one."""
    match = _TAG.match(text.strip().lower().replace("_", "-"))
    if match is None:
        return None
    language, dash, region = match[0].partition("-")
    language = _MISTAKES.get(language, language)
    return language + dash + region if language else None


def language_of_script(sample: str) -> str | None:
    if sample.isascii():
        return None
    return next(
        (name for name, script in _SCRIPTS.items() if len(script.findall(sample)) * 6 > len(sample)), None
    )


def language_of_encoding(codec: str) -> str | None:
    return _ENCODINGS.get(codec)
