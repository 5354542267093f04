"""Yes or no, and one of an enum's values, as pages word them."""

import re
import unicodedata
from collections.abc import Sequence

from issuetracker.extract.values.availability import IN_STOCK, read_availability

_YES = "true yes y on 1 o ○ ◯ ● ✓ ✔ ☑ 예 네 유 있음 가능 허용 해당 はい あり 有 是 ja oui sí si sim да"
_NO = "false no n off 0 x × ✕ ✗ ✘ 아니오 아니요 무 없음 불가 불가능 불허 해당없음 いいえ なし 無 无 否 nein non não нет"
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_JOINER = re.compile(r"_|(?<=[^\W\d]) ?- ?(?=\w)|(?<=\d)-(?=[^\W\d])")


def _key(text: str) -> str:
    """A sign stays, since "A+" is not "A"."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(_JOINER.sub("", text).split()).strip("[]()<>【】「」『』.:!*\ufe0f")


def read_boolean(text: str) -> bool | None:
    if (answer := _ANSWERS.get(_key(text))) is not None:
        return answer
    availability = read_availability(text) if len(text) <= 60 else None
    return availability == IN_STOCK if availability else None


def read_choice(value: object, choices: Sequence[object]) -> object:
    """The choice as the schema spells it, or None. A text that merely mentions one is not that one."""
    if value in choices or not isinstance(value, str):
        return value if value in choices else None
    term = value.rstrip("/").rpartition("/")[2] if "://" in value else value  # As schema.org writes it.
    for wanted in (_key(term), _key(read_availability(term) or term)):
        if len(found := [choice for choice in choices if _key(str(choice)) == wanted]) == 1:
            return found[0]
    return None
