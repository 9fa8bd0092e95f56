def readable(milliseconds: float) -> str:
    if milliseconds >= 120_000:
        return f"{milliseconds / 60_000:.1f} min"
    if milliseconds >= 999.5:
        return f"{milliseconds / 1000:.2f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.1f} ms"
