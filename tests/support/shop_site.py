"""A shop whose product exists only in a browser: a 3 KB shell, two script redirects and a hydrated DOM."""

import json
from contextlib import asynccontextmanager

from tests.support.wire_server import reply, wire_server

SHARE_PATH = "/share/7Kq2"
BRIDGE_PATH = "/bridge?item=4821"
PRODUCT_PATH = "/products/4821"
IMAGE_PATH = "/images/4821.jpg"
NAME = "접이식 원목 캠핑 테이블"
PRICE = "48900"
CURRENCY = "KRW"

_HEAD = '<!doctype html><html lang="ko"><head><meta charset="utf-8"><title>솔숲상점</title>'
_STYLE = "".join(f".gap-{size}{{margin:{size}px;padding:{size}px}}" for size in range(80))
_SHARE = f"""{_HEAD}<style>{_STYLE}</style></head><body><div id="app"></div><script>
document.getElementById("app").textContent = ["이동", "중"].join(" ");
location.replace("{BRIDGE_PATH}");
</script></body></html>"""
_BRIDGE = f"""{_HEAD}</head><body><script>
document.cookie = "via=share; path=/";
setTimeout(() => location.href = "{PRODUCT_PATH}", 300);
</script></body></html>"""
_PRODUCT = f'{_HEAD}<script defer src="/app.js"></script></head><body><div id="app"></div></body></html>'
_APP = """
fetch("/api/item").then((response) => response.json()).then((item) => {
  const image = new URL(item.image, location).href;
  document.title = item.name;
  document.getElementById("app").innerHTML = `<h1>${item.name}</h1>
    <img src="${image}" onerror="this.onerror = null; this.src = '/images/missing.gif'">
    <p class="price">${Number(item.price).toLocaleString("en")}원</p><button>구매하기</button>`;
  const data = Object.assign(document.createElement("script"), {type: "application/ld+json"});
  data.textContent = JSON.stringify({
    "@context": "https://schema.org", "@type": "Product", name: item.name, image,
    offers: {"@type": "Offer", price: item.price, priceCurrency: item.currency},
  });
  document.head.append(data);
});
"""


def _item(seen):
    if "via=share" not in seen.headers.get("cookie", ""):
        return reply(status=403)
    item = {"name": NAME, "price": PRICE, "currency": CURRENCY, "image": IMAGE_PATH}
    return reply(json.dumps(item), content_type="application/json")


@asynccontextmanager
async def shop_site():
    """A WireServer. The link that a user would submit is `shop.url(SHARE_PATH)`."""
    async with wire_server() as shop:
        shop.serve(reply(_SHARE), SHARE_PATH)
        shop.serve(reply(_BRIDGE), BRIDGE_PATH)
        shop.serve(reply(_PRODUCT), PRODUCT_PATH)
        shop.serve(reply(_APP, content_type="text/javascript; charset=utf-8"), "/app.js")
        shop.serve(_item, "/api/item")
        yield shop
