def add_vat(net: float, percent: float = 20) -> float:
    """Gives a price with VAT."""
    return round(net * (1 + percent / 100), 2)
