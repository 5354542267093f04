"""Reading and comparing values: dates, money, names, addresses."""
