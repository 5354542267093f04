"""Whether a product can be bought, from a vocabulary's term or a shop's own words."""

import re

MAX_STOCK_TEXT_CHARS = 1000

IN_STOCK = "InStock"
OUT_OF_STOCK = "OutOfStock"

_AVAILABLE_TERMS = re.compile(
    r"instock|limitedavailability|onlineonly|instoreonly|preorder|presale|backorder|madetoorder|available"
    r"|availablefororder|lowstock|onsale|true|yes|y"
)
_UNAVAILABLE_TERMS = re.compile(
    r"outofstock|soldout|discontinued|oos|unavailable|notavailable|nostock|reserved|false|no|n"
)

SOLD_OUT = re.compile(
    r"out[ -]of[ -]stock|sold[ -]?out|\bunavailable|no longer available"
    r"|not (?:currently )?(?:available|in stock)|discontinued"
    r"|(?:ad|listing|item) (?:has |is )?(?:expired|ended|been sold)|^sold$|품절|매진"
    r"|판매 ?(?:종료|중지|중단|완료|불가)|재고 ?(?:없음|소진|부족)|재고가 없|구매 ?불가|구매할 수 없"
    r"|판매하지 않는|在庫切れ|在庫なし|売り?切れ|品切れ|完売|販売終了|缺货|缺貨|售罄|售完|无货|無貨|已下架"
    r"|補貨中|ausverkauft|nicht (?:mehr )?(?:verfügbar|lieferbar|vorrätig|auf lager)|vergriffen|épuisé"
    r"|rupture de stock|indisponible|(?:non|pas|plus) disponible|agotado|sin stock|no (?:está )?disponible"
    r"|esgotado|indisponível|(?:sem|fora de) (?:stock|estoque)|esaurito|non (?:è )?disponibile|uitverkocht"
    r"|niet (?:meer )?(?:op voorraad|leverbaar|beschikbaar)|slutsåld|slut i lager|udsolgt|utsolgt"
    r"|(?:ikke på|ej i) lager|loppuunmyyty|ei (?:ole )?(?:varastossa|saatavilla|saadaval|laos)|läbi müüdud"
    r"|otsas\b|nav pieejam|izpārdots|išparduota|niedostępn|brak w magazynie|wyprzedan|vyprod[aá]n|vypredan"
    r"|není skladem|nie je (?:skladom|na sklade)|nedostupn|elfogyott|nincs (?:raktáron|készleten)"
    r"|stoc epuizat|indisponibil|нет в (?:наличии|продаже)|немає в наявності|распродан|снят с продажи"
    r"|изчерпан|εξαντλ[ήη]|μη διαθέσιμο|tükendi|stokta yok|אזל|(?:אינו|לא) במלאי|חסר במלאי|غير متوفر|نفد"
    r"|ناموجود|hết hàng|stok habis|สินค้าหมด",
    re.IGNORECASE | re.MULTILINE,
)
ON_SALE = re.compile(
    r"in[ -]stock|\bavailable\b|pre-?order|\d+ left|재고 ?(?:있음|보유)|판매 ?중|구매 ?가능|在庫あり|有货"
    r"|有貨|现货|現貨|auf lager|lieferbar|verfügbar|vorrätig|e[nm] (?:stock|estoque)|disponib|disponível"
    r"|op voorraad|(?:i|på) lager|varastossa|dostępn|sklad[eo]m|raktáron|în stoc|в наличии|в наявності"
    r"|stokta|במלאי|متوفر|còn hàng",
    re.IGNORECASE,
)
BUY = re.compile(
    r"add to (?:my |your )?(?:shopping )?(?:cart|bag|basket|trolley)|buy (?:it )?now|pre-?order|^buy$"
    r"|place bid|장바구니 ?(?:에 )?담기|구매하기|바로 ?구매|주문하기|カートに(?:入れる|追加)|購入する"
    r"|加入购物车|[加放]入購物車|立即[购購][买買]|in den (?:warenkorb|einkaufswagen)|jetzt kaufen"
    r"|ajouter au panier|^acheter|^comprar|馬上購買|(?:añadir|agregar) (?:al|a la) (?:carr|cesta|bolsa)"
    r"|adicionar ao (?:carrinho|cesto)|aggiungi al carrello|in (?:de )?winkel(?:wagen|mand)"
    r"|lägg i (?:varu|kund)|læg i kurv|legg i handle|lisää ostoskoriin|lisa ostukorvi"
    r"|(?:ielikt|pievienot) groz|į krepšelį|do koszyka|do košík|kosárba|adaug[aă] [iî]n co[sș]|в корзину"
    r"|^купит[ьи]$|στο καλάθι|sepete ekle|הוס(?:ף|פה) ל(?:סל|עגלה)|[أا]ضف إلى|thêm vào giỏ|mua ngay"
    r"|ke keranjang",
    re.IGNORECASE | re.MULTILINE,
)


def read_availability(value: object) -> str | None:
    """`InStock` or `OutOfStock` for a schema.org or Open Graph term, a flag, or a short notice."""
    if not isinstance(value, str | bool):
        return None
    text = str(value)[:MAX_STOCK_TEXT_CHARS].strip()
    term = re.sub(r"[\s_-]", "", re.split("[/:#]", text.rstrip("/"))[-1]).lower()
    if _AVAILABLE_TERMS.fullmatch(term):
        return IN_STOCK
    if _UNAVAILABLE_TERMS.fullmatch(term) or SOLD_OUT.search(text):
        return OUT_OF_STOCK
    return IN_STOCK if ON_SALE.search(text) or BUY.search(text) else None
