"""From sample pages to a judged rule. No I/O."""
