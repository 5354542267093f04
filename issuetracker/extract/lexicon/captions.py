"""The words that shops put before a code, a brand or a price."""

import re

# The shop's own number for the product, then the maker's.
SHOP_CODE = (
    r"sku(?: ?(?:code|id|number|no))?|asin"
    r"|(?:item|product|article|stock|catalog(?:ue)?|web|style|ad|listing|lot)[ -]?(?:code|id|number|num|no"
    r"|nr|ref(?:erence)?|#)|art(?:ikel|ikkel)?\.?[ -]?(?:nummer|nr|no|n°)"
    r"|(?:bestell|produkt|vare|anzeigen?)-?(?:nummer|nr|id|code)"
    r"|r[eé]f(?:[eé]rence|erencia|erência|erenz)?(?: (?:produit|article|do produto))?"
    r"|c[oó]d(?:igo|ice|e)?\.?(?: (?:de |del |do |d')?(?:produ[ci]?to?|prodotto|produs|art[ií]culo"
    r"|articolo|article|artigo))?|k[oó]ds?(?: (?:produktu|tovaru|zboží|towaru))?"
    r"|(?:preces|produkta|prekės|ürün|stok) kod\w{1,2}|tootekood|tuote(?:numero|koodi)|cikkszám"
    r"|(?:nr|numer) (?:ref|art\w*|kat\w*|produktu)|id (?:do |del )?produ[ci]?to?"
    r"|(?:produkt|artikel|tuote|vare)[ -]?(?:id|kod\w?)|objednací číslo|קוד (?:מוצר|פריט)|indeks|артикул|арт"
    r"|код(?: (?:товар[ау]|продукта))?|κωδικός(?: προϊόντος)?|מק\W{0,2}ט|رمز المنتج|رقم المنتج"
    r"|mã (?:sản phẩm|sp|hàng)|รหัสสินค้า|(?:상품|제품|품목|물품) ?(?:코드|번호)|품번"
    r"|商品(?:番号|コード|管理番号|[编編][号號码碼]|[货貨][号號]|料號)|品番|[货貨][号號]"
)
MAKER_CODE = (
    r"mpn|isbn(?:-?1[03])?|ean|(?:item )?(?:model|part)(?: ?(?:number|no|#|code))?"
    r"|mod[eè]l[eol]|모델(?:명| ?번호)?|型番|型[号號]"
)
BRAND = (
    r"brand(?: name)?|marke|marque|marca|marka|merk|märke|značka|бренд|מותג|브랜드(?:명)?|ブランド|品牌"
    r"|manufacturer|hersteller|fabricante?|produttore|producent|výrobc[ea]|производитель|제조(?:사|원)"
    r"|メーカー"
)
PRICE = (
    r"price|preis|prix|precio|preço|prezzo|prijs|\bpris|\bcena|\bhind|hinta|fiyat|preț|цена|ціна|מחיר|السعر"
    r"|\bgiá|harga|ราคา|current bid|판매 ?(?:가|금액)|가격|할인가|상품 ?금액|価格|售[價价]|[價价]格"
    r"|[價价](?!\w)"
)

_LABELLED = {
    "sku": re.compile(
        rf"(?:{SHOP_CODE}|{MAKER_CODE})(?:\.? ?[:：#][ #]*|\. ?| (?=\S+$))(?=\S)", re.IGNORECASE
    ),
    "brand": re.compile(rf"(?:[^:]{{0,30}} )?(?:{BRAND}) ?[:：] ?(?=\S)", re.IGNORECASE),
}


def without_label(field: str, value: str | None) -> str | None:
    """`SKU: A-12` gives `A-12`."""
    label = _LABELLED[field].match(value) if value and field in _LABELLED else None
    return value[label.end() :] if value and label else value
