"""Rules, their health, and the writing of new ones."""
