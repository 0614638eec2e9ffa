from decimal import ROUND_HALF_UP, Decimal


def dollars(amount: Decimal | int) -> str:
    """X's prices go down to a tenth of a cent, which matters only below a dollar."""
    rounded = Decimal(amount).quantize(Decimal("0.001" if amount < 1 else "0.01"), ROUND_HALF_UP)
    return f"${rounded:,.2f}" if rounded == round(rounded, 2) else f"${rounded}"
