"""Body formats, list prices and variants, through the command."""

from tests.support.reading import PAGE_SELECTORS, STORY, article_html, html_page


def test_reparse_adds_the_formats_once_they_are_asked_for(product, site):
    site.pages["/news/1"] = article_html(paragraphs=(*STORY, 'See <a href="times">the times</a>.'))
    product.add_rule(site.host, PAGE_SELECTORS)
    [plain] = product.run("crawl", site.url("/news/1")).lines
    assert "main_content_html" not in plain
    assert (
        "1 new or changed" in product.run("reparse", "--host", site.host, BODY_FORMATS="markdown,html").stdout
    )

    [record] = product.run("export").lines
    assert record["main_content_markdown"].endswith(f"See [the times]({site.url('/news/times')}).")
    assert f'<a href="{site.url("/news/times")}">the times</a>' in record["main_content_html"]


def test_a_learned_rule_leaves_the_list_price_and_variants_to_the_page(product):
    def page(name, price):
        body = (
            f'<h1>{name}</h1><p><del>59,000원</del> <b class="price">{price},000원</b></p>'
            '<select name="size"><option>S<option>M [품절]</select><button>구매하기</button>'
        )
        head = f'<title>{name}</title><link rel="canonical" href="https://shop.example/p/{price}">'
        return product.write(f"{price}.html", html_page(body, head))

    pages = [page("Linen shirt", 39), page("Wool coat", 42), page("Cotton cap", 19)]
    rule = product.write("rule.json", product.run("learn", *pages, "--type", "product").stdout)
    [record] = product.run("extract", pages[0], "--rule", rule).lines
    assert (record["via"], record["price"], record["list_price"]) == ("rule", "39000", "59000")
    assert [each["availability"] for each in record["variants"]] == ["InStock", "OutOfStock"]
