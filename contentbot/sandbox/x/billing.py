"""X's pay-per-use bill, kept for each user whose token made the calls."""

import time
from collections import Counter
from decimal import Decimal

POST_READ = Decimal("0.005")
OWN_POST_READ = Decimal("0.001")
USER_READ = Decimal("0.01")
POST = Decimal("0.015")
POST_WITH_LINK = Decimal("0.20")
SUMMONED_REPLY = Decimal("0.01")
REPOST = Decimal("0.015")
DELETE = Decimal("0.005")
MEDIA_FINALIZE = Decimal("0.01")
MEDIA_METADATA = Decimal("0.005")


class Account:
    def __init__(self) -> None:
        self.total = Decimal(0)
        self.reads: Counter[int] = Counter()
        self._charged: set[tuple[str, int, int]] = set()

    def charge(self, price: Decimal) -> None:
        self.total += price

    def read_post(self, post_id: int, price: Decimal = POST_READ) -> None:
        self.reads[post_id] += 1
        self._charge_once_a_day("post", post_id, price)

    def read_user(self, user_id: int) -> None:
        self._charge_once_a_day("user", user_id, USER_READ)

    def _charge_once_a_day(self, kind: str, object_id: int, price: Decimal) -> None:
        key = kind, object_id, int(time.time() // 86400)
        if key not in self._charged:
            self._charged.add(key)
            self.charge(price)
