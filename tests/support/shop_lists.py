"""Invented category pages, built as hosted shops build them, and notice boards. Each gives its URL and HTML."""

from urllib.parse import quote

NAMES = [
    "린넨 오버핏 셔츠",
    "머그",
    "울 블렌드 라운드넥 가디건 (3color)",
    "Basic Tee",
    "데님",
    "코튼 와이드 팬츠",
]
NOTICES = [
    "여객선 운항 시간표 변경 알림",
    "휴관",
    "2026년 청년 월세 지원 대상자 모집 공고",
    "단수 안내",
    "채용",
]
SHOP = "https://shop.example"
ORDERS = ("신상품", "상품명", "낮은가격", "높은가격", "제조사", "사용후기 많은 순으로 보기")
ABOUT = "<p>고객님은 안전거래를 위해 현금으로 결제할 때 저희 쇼핑몰이 가입한 구매안전 서비스를 이용하실 수 있습니다.</p>"
BOTTOM = f"""<div class="bottom"><div class="guide">{ABOUT * 6}</div><ul class="latest">
    <li><a href="/article/notice/1/71/">설 연휴 배송 일정과 고객센터 휴무 안내</a></li>
    <li><a href="/article/notice/1/70/">신규 회원 적립금 정책이 이렇게 바뀝니다</a></li></ul></div>"""


def _page(title, body, head=""):
    return (
        f'<!DOCTYPE html><html lang="ko"><head><title>{title}</title>{head}</head><body>{body}</body></html>'
    )


def _numbered(n, names=NAMES):
    return [(100 * (n + 1) + i, name) for i, name in enumerate(names)]


def _cafe24(n, link, card, picks=""):
    menu = "".join(
        f'<li><a href="/category/{name}/{i}/">{name}</a></li>' for i, name in enumerate(("top", "bag"))
    )
    orders = "".join(
        f'<li class="xans-record-"><a href="?cate_no={n}&amp;sort_method={i}#Product_ListMenu">{text}</a></li>'
        for i, text in enumerate(ORDERS)
    )
    cards = "".join(card(number, name, link(number, name)) for number, name in _numbered(n))
    body = f"""<div id="wrap"><div class="top"><h1><a href="/">소소상점</a></h1><ul>{menu}</ul></div>
    <div id="contents"><div class="xans-product-menupackage"><div class="title"><h2>아우터</h2></div>
    <a href="/event/spring-sale-2026.html"><img src="/b.jpg" alt="봄맞이 전 품목 최대 반값 할인 기획전"></a></div>{picks}
    <div class="xans-product-normalpackage"><div class="xans-product-normalmenu"><p>총 6개의 상품이 있습니다.</p>
    <ul id="type" class="xans-product-orderby">{orders}</ul></div>
    <div class="xans-product-listnormal ec-base-product"><ul class="prdList grid4">{cards}</ul></div></div>
    <div class="xans-product-normalpaging"><ol><li><a href="?page=1">1</a><li><a href="?page=2">2</a></ol></div>
    </div>{BOTTOM}</div>"""
    return _page("아우터 - 소소상점", body, '<meta property="og:type" content="product">')


def _cafe24_card(number, name, url):
    return f"""<li id="anchorBoxId_{number}" class="xans-record-"><div class="thumbnail">
    <a href="{url}"><img src="/web/product/medium/{number}.jpg" alt="{name}"></a>
    <div class="icon"><img src="/btn_list_cart.gif" onclick="category_add_basket('{number}','24')" alt="장바구니 담기">
    </div></div><div class="description"><strong class="name"><a href="{url}"><span class="title displaynone">
    <span>상품명</span> :</span> <span style="font-size:12px">{name}</span></a></strong><ul class="spec">
    <li><strong class="title displaynone"><span>판매가</span> :</strong> <span>{number},000원</span></li>
    <li><span>{name}, 사계절 내내 편하게 쓸 수 있도록 만들었습니다.</span></li></ul></div></li>"""


def _seo_link(number, name, display=1):
    return f"/product/{quote(name.replace(' ', '-'))}/{number}/category/24/display/{display}/"


def cafe24(n):
    picks = "".join(_cafe24_card(*item, _seo_link(*item, 2)) for item in _numbered(n)[:2])
    box = f'<div class="xans-product-listrecommend ec-base-product"><ul class="prdList grid2">{picks}</ul></div>'
    return f"{SHOP}/category/outer/{n}/", _cafe24(n, _seo_link, _cafe24_card, box)


def cafe24_with_queries(n):
    def card(number, name, url):
        return f"""<li class="item xans-record-"><div class="box"><a href="{url}"><img src="/{number}.jpg" alt=""></a>
        <p class="name"><a href="{url}"><strong class="title"><span>상품명</span> :</strong> <span>{name}</span></a></p>
        <p class="price">{number},000</p><a href="/board/product/list.html?link_product_no={number}">리뷰 3</a>
        </div></li>"""

    def link(number, _):
        return f"/product/detail.html?product_no={number}&amp;cate_no={n}&amp;display_group=1"

    return f"{SHOP}/product/list.html?cate_no={n}", _cafe24(n, link, card)


def godomall(n):
    cards = "".join(
        f"""<li style="width:25%"><div class="item_cont"><div class="item_photo_box">
        <a href="../goods/goods_view.php?goodsNo=1000000{number}"><img src="/data/{number}.jpg" alt="{name}"></a>
        <div class="item_link"><button class="btn_basket_cart"><span>장바구니</span></button></div></div>
        <div class="item_info_cont"><div class="item_tit_box"><a href="../goods/goods_view.php?goodsNo=1000000{number}">
        <span class="item_brand">[모시랩]</span><strong class="item_name">{name}</strong></a></div>
        <a href="../goods/brand.php?no={number}">모시랩 공식 브랜드관 바로가기</a>
        <div class="item_money_box"><strong class="item_price"><span>{number},000원</span></strong></div>
        </div></div></li>"""
        for number, name in _numbered(n)
    )
    orders = "".join(
        f'<li><a href="?cateCd=00{n}&amp;sort={i}">{text}</a></li>' for i, text in enumerate(ORDERS)
    )
    subs = "".join(f'<li><a href="?cateCd=00{n}00{i}">봄 신상 아우터 모음 {i}</a></li>' for i in range(3))
    body = f"""<div id="contents"><div class="goods_list_item"><div class="goods_list_item_tit"><h2>아우터</h2></div>
    <div class="list_item_category"><ul>{subs}</ul></div><div class="pick_list_box"><ul>{orders}</ul></div>
    <div class="goods_list"><div class="item_basket_type"><ul>{cards}</ul></div></div></div></div>{BOTTOM}"""
    return f"{SHOP}/goods/goods_list.php?cateCd=00{n}", _page("소소상점", body)


def picture_links(n):
    cards = "".join(
        f"""<td><table><tr><td><a href="/category/wear/{number}"><img src="/{number}.jpg"></a></td></tr>
        <tr><td class="goods">{name}</td></tr><tr><td><b>₩{number},000</b></td></tr></table></td>"""
        for number, name in _numbered(n)
    )
    orders = "".join(f'<a href="?xcode={n}&amp;by={i}">{text}</a> ' for i, text in enumerate(ORDERS))
    body = f'<p>{orders}</p><table class="wares"><tr>{cards}</tr></table>{BOTTOM}'
    return f"{SHOP}/shop/shopbrand.html?xcode={n}", _page("소소상점", body)


def _board(n, row, script=""):
    rows = "".join(row(number, title) for number, title in _numbered(n, NOTICES))
    body = f"""<script>{script}</script><h2>공지사항</h2>
    <div class="tabs"><a href="?part=a">일반 행정</a> <a href="?part=b">보건 복지</a></div>
    <table class="board"><thead><tr><th><a href="?sst=subject&amp;sod=asc">제목 가나다 순으로 정렬</a></th></tr></thead>
    <tbody>{rows}</tbody></table><button onclick="location.href='/board/write.do'">글쓰기</button>
    <div><a href="?pageIndex=2">2</a></div>"""
    return f"https://town.example/board/list.do?bbs={n}", _page("공지사항 - 해솔군", body)


_DETAILS = "<td>총무과</td><td>2026-03-05</td>"


def board_of_rows(n):
    return _board(
        n,
        lambda number, title: (
            f"""<tr onclick="window.location='view.do?no=' + {number}"><td>{number}</td>
        <td class="left">{title}</td>{_DETAILS}<td><a href="/files/{number}.hwp">첨부</a></td></tr>"""
        ),
    )


def board_of_functions(n):
    return _board(
        n,
        lambda number, title: (
            f"""<tr><td>{number}</td><td><a href="#none" onclick="fnView('{number}'); return false">
        {title}<span class="blind">새 글</span></a></td>{_DETAILS}</tr>"""
        ),
        "function fnView(id) { location.href = '/board/view.do?no=' + encodeURIComponent(id); }",
    )


def board_of_script_addresses(n):
    return _board(
        n,
        lambda number, title: (
            f"""<tr><td>{number}</td><td class="subject">
        <a href="javascript:openPage('/board/view.do?no={number}')">{title}</a></td>{_DETAILS}</tr>"""
        ),
    )


def board_of_data_attributes(n):
    return _board(
        n, lambda number, title: f'<tr data-href="/board/view.do?no={number}"><td>{title}</td>{_DETAILS}</tr>'
    )


SHOPS = [cafe24, cafe24_with_queries, godomall, picture_links]
BOARDS = [board_of_rows, board_of_functions, board_of_script_addresses, board_of_data_attributes]


def assert_lists_its_items(links, build, n):
    """`links` are a record's, for the page `build(n)`."""
    items = _numbered(n, NAMES if build in SHOPS else NOTICES)
    assert [link["title"].removesuffix("새 글") for link in links] == [name for _, name in items]
    assert all(str(number) in link["url"] for link, (number, _) in zip(links, items, strict=True))
    assert not any("display/2" in link["url"] or "brand.php" in link["url"] for link in links)
