"""One guarded HTTP exchange, robots.txt and the renderer's client."""
