"""A news site whose articles stand in paged sections, which only its navigation leads to."""

from datetime import date, timedelta
from functools import partial
from urllib.parse import parse_qs, urlsplit

from tests.support.news_site import article, listing

SECTIONS = ("politics", "economy", "sports")
NEWEST = date(2026, 3, 31)


def numbers_of(section, count):
    """The newest first."""
    first = 1000 * (SECTIONS.index(section) + 1)
    return range(first, first + count)


def day_of(number):
    return NEWEST - timedelta(days=number % 1000)


def navigation(*more):
    links = (*(f"/{section}" for section in SECTIONS), *more)
    return f"<nav>{''.join(f'<a href={link!r}>메뉴{place}</a> ' for place, link in enumerate(links))}</nav>"


def page_number(request):
    return int(parse_qs(urlsplit(request.path).query).get("page", ["1"])[0])


def add_sections(site, pages, per_page, *more_links):
    """The home page shows two articles of each section. Returns the numbers of all."""
    menu, count = navigation(*more_links), pages * per_page

    def section_page(section, request):
        page = page_number(request)
        pager = "".join(f'<a href="/{section}?page={other}">{other}</a> ' for other in range(1, pages + 1))
        return listing(
            numbers_of(section, count)[(page - 1) * per_page : page * per_page], after=pager + menu
        )

    numbers = [number for section in SECTIONS for number in numbers_of(section, count)]
    site.pages["/"] = listing(
        [number for section in SECTIONS for number in numbers_of(section, 2)], after=menu
    )
    site.pages |= {f"/{section}": partial(section_page, section) for section in SECTIONS}
    for number in numbers:
        site.pages[f"/news/{number}"] = article(
            number, date=f"입력 {day_of(number):%Y.%m.%d}. 오전 3:07", after=menu
        )
    return numbers


def article_numbers(records):
    return sorted(
        int(record["url"].rpartition("/")[2]) for record in records if record.get("target_type") == "page"
    )


def fetched_numbers(site):
    return sorted(int(r.path.rpartition("/")[2]) for r in site.requests if r.path.startswith("/news/"))
