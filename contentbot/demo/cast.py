"""The demo's invented people and accounts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Account:
    handle: str
    name: str
    # `{n}` is a number that is different each time round.
    posts: tuple[str, ...]


@dataclass(frozen=True)
class User:
    chat_id: int
    name: str
    handle: str
    timezone: str
    watches: tuple[Account, ...]
    # Whoever has these has no language model, and gets the built-in ranking.
    interests: str = ""

    @property
    def bluesky_handle(self) -> str:
        return f"{self.handle.replace('_', '-')}.bsky.social"


MOON = Account(
    "demo_mooncheese",
    "Moon Cheese Labs",
    (
        "Our new model ages cheddar {n}% faster in low gravity. The paper and all the data are out today.",
        "gm from the crater",
        "We measured {n} wheels of brie in orbit. Why do only the ones facing Earth ripen?",
    ),
)
DRAGONS = Account(
    "demo_dragonmail",
    "Dragon Airmail",
    (
        "Lesson from {n} scorched parcels: never let the courier sneeze near the sorting room.",
        "We launch overnight delivery to {n} more castles today. How should pricing work for moats?",
        "Long weekend. The dragons are asleep.",
    ),
)
TEAPOTS = Account(
    "demo_teapotbots",
    "Teapot Robotics",
    (
        "Lunch was soup again.",
        "Postmortem: why {n} of our teapots walked out of the factory, and what we learned.",
        "We open-source our spout controller today. It pours {n}% faster. What would you build?",
    ),
)
ACCOUNTS = (MOON, DRAGONS, TEAPOTS)

# A blog that every user watches. Each entry is a title and a text.
BLOG_PATH = "/lighthouse.xml"
BLOG_TITLE = "The Lighthouse Log"
BLOG_ENTRIES = (
    ("What {n} foggy nights taught us", "The lesson: ships notice a lamp sooner if it hums."),
    ("We measured {n} seagulls", "The data is clear. Not one of them reads the signs."),
    ("A quiet weekend", "We painted {n} of the steps."),
)

ADA = User(1001, "Ada Example", "demo_ada", "Europe/London", (MOON, DRAGONS))
BOB = User(2002, "Bob Sample", "demo_bob", "America/New_York", (DRAGONS, TEAPOTS), "parcels, ships, no soup")
USERS = (ADA, BOB)
NEWCOMER_CHAT_ID = 3003

BOBS_THREAD = (
    "Two things I learned from a year of racing snails.",
    "Pace matters more than speed, and lettuce matters more than both.",
)
