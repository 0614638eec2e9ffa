def utf16_length(text: str) -> int:
    """Never less than a count of characters, so it is safe where a network does not say how it counts."""
    return len(text.encode("utf-16-le", errors="replace")) // 2
