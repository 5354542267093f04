"""Finding walls among the readings, and taking back what they have done."""
