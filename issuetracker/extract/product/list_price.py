"""The price that a product had before a reduction."""

from collections.abc import Iterator
from decimal import Decimal

from issuetracker.extract.product.declared.script_offers import former_in_state
from issuetracker.extract.product.offer import MAX_REDUCTION_DISTANCE
from issuetracker.extract.product.sources import Sources
from issuetracker.extract.values.money import Price

MAX_RATIO = 12  # A higher amount is in cents, or is for a whole pack.


def list_price(sources: Sources, price: Price) -> Decimal | None:
    return next(
        (each for each in _claims(sources, price) if price.amount < each < MAX_RATIO * price.amount), None
    )


def _claims(sources: Sources, price: Price) -> Iterator[Decimal]:
    if (described := sources.described) and described.product.list_price:
        yield described.product.list_price
    yield from sorted(sources.tags.former_prices(price.currency))
    yield from former_in_state(sources.embedded.objects if sources.embedded else (), price)
    yield from former_in_state(sources.variations[1], price)
    yield from _shown(sources, price)


def _shown(sources: Sources, price: Price) -> Iterator[Decimal]:
    """Beside the price: what is crossed out or labelled as former, then the price that a sale row replaces."""
    prices = sources.shown_prices
    sightings = [each for each in prices if each.price.amount == price.amount and not each.is_former]
    for own in (each for each in sightings if each.score > sightings[0].score - 2):
        near = [
            each
            for each in prices
            if abs(each.start - own.start) < MAX_REDUCTION_DISTANCE
            and each.price.currency in (None, own.price.currency or each.price.currency)
        ]
        near.sort(key=lambda each: abs(each.start - own.start))
        yield from (each.price.amount for each in near if each.is_former)
        if own.is_reduced:
            replaced = (
                each for each in near if each.is_labelled or each.price.amount == sources.declared.price
            )
            yield from (each.price.amount for each in replaced if not each.is_other)
