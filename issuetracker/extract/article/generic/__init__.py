"""An article that has no rule."""
