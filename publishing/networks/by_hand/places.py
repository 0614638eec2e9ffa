"""The rules of each place that is posted to by hand."""

from collections.abc import Sequence
from decimal import Decimal

from publishing.models import Draft, Media
from publishing.networks.base import Field, Rules
from publishing.networks.by_hand.base import ByHand, ByHandRules, handle_or_profile
from publishing.networks.by_hand.other import OtherByHand
from publishing.networks.x.length import APPENDED_LINK_LENGTH
from publishing.networks.x.rules import XRules


class XByHandRules(XRules, ByHandRules):
    """X's limits, with none of its prices."""

    link_tail = Rules.link_tail
    post_link = r"(?:x|twitter)\.com/(?:{handle}|i|i/web)/status/\d"
    # The composer turns a link to a post into a quote.
    quote_room = APPENDED_LINK_LENGTH
    needs_fitting = Rules.needs_fitting
    can_reply = Rules.can_reply
    check_source_price = Rules.check_source_price
    delete_price = Rules.delete_price
    discount = Rules.discount
    own_post_price = Rules.own_post_price

    def can_quote(self, draft: Draft) -> bool:
        return bool(draft.source_version)

    def price(self, text: str, media: Sequence[Media]) -> Decimal:
        return Decimal(0)


class XByHand(ByHand):
    key, place, rules = "x_by_hand", "X", XByHandRules
    fields = (Field("HANDLE", "What is your handle on X?"),)
    handle_pattern = handle_or_profile(r"(?:x|twitter)\.com/", r"(?a:\w{1,15})")
    handle_rule = "A handle on X has up to 15 letters, digits and underscores."


class LinkedInRules(ByHandRules):
    limit = 3000
    max_images = 20
    max_video_seconds = 30 * 60
    joins_threads = True
    composer, fills_in = "https://www.linkedin.com/feed/?shareActive=true&text={text}", False
    post_link = r"(?:linkedin\.com/(?:posts|feed/update|pulse)|lnkd\.in)/."

    def profile_url(self) -> str:
        handle = self.connection.handle
        return f"https://www.linkedin.com/{handle if handle.startswith('company/') else f'in/{handle}'}"


class LinkedInByHand(ByHand):
    key, place, rules = "linkedin_by_hand", "LinkedIn", LinkedInRules
    fields = (Field("HANDLE", "What is the address of your profile or page on LinkedIn? Its last part will do."),)
    handle_pattern = handle_or_profile(r"linkedin\.com/(?:in/)?", r"(?:company/)?[\w%-]{1,100}")
    handle_rule = "That is not a profile on LinkedIn. It looks like linkedin.com/in/your-name, or just your-name."


class ThreadsRules(ByHandRules):
    limit = 500
    max_images = 10
    profile = "https://www.threads.com/@{handle}"
    composer = "https://www.threads.com/intent/post?text={text}"
    post_link = r"threads\.(?:com|net)/(?:@{handle}/post|t|share)/."


class ThreadsByHand(ByHand):
    key, place, rules = "threads_by_hand", "Threads", ThreadsRules
    fields = (Field("HANDLE", "What is your handle on Threads?"),)
    handle_pattern = handle_or_profile(r"threads\.(?:com|net)/", r"(?a:[\w.]{1,30})")
    handle_rule = "A handle on Threads has up to 30 letters, digits, full stops and underscores."


ALL = (XByHand(), LinkedInByHand(), ThreadsByHand(), OtherByHand())
