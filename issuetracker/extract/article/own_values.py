"""An article's own tags and pictures, apart from those that the site puts on every page."""

from collections.abc import Collection, Iterable

from issuetracker.extract.embedded.metadata import Metadata
from issuetracker.extract.lexicon.boilerplate import SECTION_KEYWORDS, SITE_KEYWORDS, phrases
from issuetracker.extract.values.headlines import is_site_name, letters
from issuetracker.extract.values.images import is_site_picture

_SITE_KEYWORD = phrases(SITE_KEYWORDS, SECTION_KEYWORDS)


def own_tags(metadata: Metadata, title: str, body: str, menu: Collection[str] = ()) -> tuple[str, ...]:
    """A list that opens with the site's name, or repeats its `menu`, keeps only what the article bears out."""
    tags, names = metadata.tags, metadata.site_names if metadata.tags else ()
    rest = tuple(tag for tag in tags if letters(tag) not in names)
    if metadata.meta("article:tag", "og:article:tag"):
        return rest
    general = {tag for tag in tags if tag not in rest or tag in menu or _SITE_KEYWORD.fullmatch(tag)}
    opens_with_site = tags[:1] != rest[:1]
    if not opens_with_site and (len(general) < 3 or 2 * len(general) < len(tags)):
        return rest
    rest = tuple(tag for tag in rest if tag not in general and not is_site_name(tag, names))
    title, body = title.casefold(), body.casefold()
    said = tuple(tag for tag in rest if tag.casefold() in title or tag.casefold() in body)
    return said if 2 * len(said) >= len(rest) else tuple(tag for tag in rest if tag.casefold() in title)


def own_pictures(addresses: Iterable[str], metadata: Metadata) -> tuple[str, ...]:
    return tuple(each for each in addresses if not is_site_picture(each, lambda: metadata.site_names))
