"""The price and stock that a buyer meets, where a page's data and what it shows may differ."""

from dataclasses import replace
from decimal import Decimal

from issuetracker.domain.records import Product
from issuetracker.extract.product.shown.price import CONVINCING, PLAUSIBLE
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.values.money import Price

# Characters between a former price and the one that replaces it.
MAX_REDUCTION_DISTANCE = 150
MAX_REDUCTION = 5  # Less than this part of a price is a saving or a fee.


def selling_price(sources: Sources) -> Price | None:
    declared, scripted, shown = sources.declared, sources.scripted, sources.shown_price
    is_convincing = shown is not None and shown.score >= CONVINCING
    if declared.price is not None:
        is_restricted = sources.described is not None and sources.described.is_restricted
        if shown and is_convincing and is_restricted and not _is_among_best(declared.price, sources):
            return _reduced(Price(shown.price.amount, declared.currency or shown.price.currency), sources)
        return _corrected(Price(declared.price, declared.currency), sources)
    if scripted.price is not None and not is_convincing:
        return _corrected(Price(scripted.price, scripted.currency), sources)
    return _reduced(shown.price, sources) if shown else None


def availability(sources: Sources) -> str | None:
    """Many shops' data has one value for every product. Data that tells variants apart is kept up."""
    stated, shown = sources.declared.availability or sources.scripted.availability, sources.shown_stock
    is_kept_up = sources.described is not None and sources.described.is_partly_sold_out
    return shown.availability if stated is None or (shown.is_plain and not is_kept_up) else stated


def with_current_offer(ruled: Product, sources: Sources) -> Product:
    """What a rule read, unless the page has a reduction or a notice that the rule's samples lacked."""
    if ruled.price is not None:
        ruled = replace(ruled, price=_corrected(Price(ruled.price, ruled.currency), sources).amount)
    if ruled.availability and (shown := sources.shown_availability) and shown == availability(sources):
        ruled = replace(ruled, availability=shown)
    return ruled


def _is_among_best(amount: Decimal, sources: Sources) -> bool:
    prices = sources.shown_prices
    return any(price.price.amount == amount and price.score > prices[0].score - 1 for price in prices)


def _reduced(price: Price, sources: Sources) -> Price:
    """A row such as "Sale price" replaces the price beside it, which need not be crossed out."""
    sightings = [shown for shown in sources.shown_prices if shown.price.amount == price.amount]
    for row in sources.shown_prices:
        if (
            row.is_reduced
            and row.score >= PLAUSIBLE
            and price.amount / MAX_REDUCTION < row.price.amount < price.amount
            and any(
                abs(row.start - shown.start) < MAX_REDUCTION_DISTANCE
                and row.price.currency == shown.price.currency
                and row.is_reduced > shown.is_reduced
                for shown in sightings
            )
        ):
            return Price(row.price.amount, price.currency or row.price.currency)
    return price


def _corrected(stated: Price, sources: Sources) -> Price:
    """Shops' data may have the price before a reduction, in cents, or with a thousands point."""
    tagged, shown = sources.tagged, sources.shown_price
    is_tagged_former = stated.amount in sources.tags.former_prices(stated.currency)
    if is_tagged_former and tagged.price is not None and tagged.price < stated.amount:
        return Price(tagged.price, tagged.currency or stated.currency)
    if shown is None or shown.is_former:
        return stated
    sightings = [price for price in sources.shown_prices if price.price.amount == stated.amount]
    is_replaced = shown.price.amount < stated.amount and any(
        price.is_former and abs(price.start - shown.start) < MAX_REDUCTION_DISTANCE for price in sightings
    )
    is_misscaled = not sightings and shown.price.amount in (stated.amount / 100, stated.amount * 1000)
    return (
        Price(shown.price.amount, stated.currency or shown.price.currency)
        if is_replaced or is_misscaled
        else _reduced(stated, sources)
    )
