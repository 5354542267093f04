"""What one visit may spend on sitemap indexes that lead to more indexes."""

from issuetracker.store.database import Queries


async def grant(db: Queries, visit: int, wanted: int, budget: int) -> int:
    """How many of the wanted sitemaps the visit may still queue."""
    asked: int = await db.fetchval(
        """INSERT INTO visits AS v (id, sitemaps) VALUES ($1, $2)
           ON CONFLICT (id) DO UPDATE SET sitemaps = v.sitemaps + $2 RETURNING sitemaps""",
        visit,
        wanted,
    )
    return max(0, min(wanted, budget - (asked - wanted)))
