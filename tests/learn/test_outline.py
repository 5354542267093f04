import json
import re

from issuetracker.domain.record_types import PRODUCT
from issuetracker.learn import learner
from tests.support.sample_sets import headline, in_tags, page, paragraphs, sample_set_of, sentence

# Unnamed, unlike one another and wordy, so that nothing folds them or gives them away.
CROWD = "".join(f'<div class="b{n}"><h3>{sentence(n)}. {sentence(-n)}.</h3></div>' for n in range(300))


def outline(body, head="", kind="page"):
    prompt = learner.prompt_for(sample_set_of([page("https://quay.example/a/1", body, head)], kind))
    return prompt.user[prompt.user.index("[1]") : prompt.user.index("</page>")]


def test_what_shows_the_declared_title_author_and_date_always_stays():
    head = (
        f'<meta property="og:title" content="{headline(1)}"><meta name="author" content="Ada Quill">'
        '<meta property="article:published_time" content="2025-03-10T09:30:00Z">'
    )
    cells = in_tags("div", ["One", "Two", "Three", "Four", headline(1), "<i>Ada Quill</i>", "10 March 2025"])
    text = outline(
        f"<h1>Quay</h1>{CROWD}<aside>{cells}</aside><main>{in_tags('p', paragraphs(1))}</main>", head
    )
    assert all(shown in text for shown in (headline(1), "Ada Quill", "10 March 2025", "<main>"))


def test_what_shows_the_declared_price_always_stays():
    data = {"@type": "Product", "name": "Lamp", "offers": {"price": "1234.50", "priceCurrency": "USD"}}
    head = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    assert "$1,234.50" in outline(f"<h1>Lamp</h1>{CROWD}<div><b>$1,234.50</b></div>", head, PRODUCT)


def test_hidden_and_doubled_blocks_are_marked():
    text = in_tags("p", paragraphs(1))
    lines = outline(
        f'<h1>Quay</h1><div class="print-only">{text}</div><div class="story">{text}</div>'
    ).split("\n")
    [copy], [story] = ([line for line in lines if name in line] for name in ("print-only", '"story"'))
    assert copy.endswith("(hidden) (a copy of other text)")
    assert story.endswith("characters)")


def test_a_deep_line_names_its_parent():
    body = in_tags("p", paragraphs(1))
    for depth in range(10):
        body = f'<div class="d{depth}"><b class="n">Level {depth}</b>{body}</div>'
    text = outline(body)
    parent = re.search(r'\[(\d+)\] <div class="d0"', text)[1]
    assert re.search(rf"^ {{9,}}\[\d+\] <p> .* \(in {parent}\)$", text, re.MULTILINE)
