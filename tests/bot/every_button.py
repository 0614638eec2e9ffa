"""One walk that presses every kind of button. A new button needs a line here."""

from django.utils import timezone

from contentbot.api.models import ApiToken
from contentbot.api.tokens import suspend_after_restore
from contentbot.bot.models import ImportPreview, UserMessage
from publishing.delivery.holds import ask_after_restore
from publishing.models import AccountSet, Hold, Media, Mention, Video
from tenants.models import Connection
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg
from twitter.models import Digest, Folder, Item, Offer, Source, WordRule


class Newest:
    """Fills a button's data in: `{source}` is the id of the user's newest source, and so on."""

    MODELS = {
        "source": Source,
        "folder": Folder,
        "connection": Connection,
        "digest": Digest,
        "hold": Hold,
        "media": Media,
        "mention": Mention,
        "offer": Offer,
        "preview": ImportPreview,
        "set": AccountSet,
        "rule": WordRule,
        "token": ApiToken,
        "tweet": Item,
        "video_id": Video,
    }

    def __init__(self, person):
        self._person = person

    def __getitem__(self, name):
        now = int(timezone.now().timestamp())
        match name:
            case "draft_id":
                return self._person.drafts.last().pk
            case "draft" | "video":
                row = self._person.drafts.last() if name == "draft" else self._last(Video)
                return f"{row.pk}:{row.revision}"
            case "draft_before":
                row = self._person.drafts.reverse()[1]
                return f"{row.pk}:{row.revision}"
            case "group":
                return self._last(Mention).group
            case "batch":
                return self._last(Hold).batch
            case "message":
                return self._last(UserMessage).message_id
            case "asked_at":
                return self._person.chat.button("Erase everything")[1].data.partition(":")[2]
            case "suggested":
                return self._person.chat.button("Use ")[1].data.rpartition(":")[2]
            case "in_a_day":
                return now + 86400
        return self._last(self.MODELS[name]).pk

    def _last(self, model):
        return model.objects.for_chat(self._person.id).order_by("pk").last()


def send_photo(sb, person):
    person.chat.send_photo(jpeg(), caption="A sentence of some length. " * 14)


def send_sheet(sb, person):
    person.chat.send_document(b"text,date\nA row,03/04/2027 09:00\n", "posts.csv")


def send_opml(sb, person):
    person.chat.send_document(f'<opml><body><outline xmlUrl="{sb.web.url}/x.xml"/></body></opml>'.encode(), "a.opml")


def restore_backup(sb, person):
    for number in range(4):
        person.schedule(f"Queued {number}", at="in 2h")
    ask_after_restore(person.id)


def fail_render(sb, person):
    sb.heygen.fail(sb.heygen.renders[0], "No face")
    person.cycle()


def offer_accounts(sb, person):
    Offer.objects.for_chat(person.id).create(kind="list", title="Space", count=1)


def connect_mastodon(sb, person):
    Elsewhere(person, ["mastodon"])


def get_mentioned(sb, person):
    for number in range(6):
        sb.x.post(sb.x.user("nasa"), f"@ada Question {number} [score 1]")
    person.cycle()


# The tests of teams press these.
FOR_TEAMS = {
    *("ask_review", "suggest", "suggest_at", "approve", "send_back", "it_was_me", "forget_me", "post_here"),
    *("member", "grant", "set_role", "drop_member", "self_approval", "erase_team", "drop_team"),
}
EVERY_BUTTON = [
    # Digests and sources
    ("page:{digest}:2", "We took off"),
    ("rate:{tweet}:0", "less like this"),
    ("item:{tweet}", "'Save'"),
    ("read:{tweet}", "We took off"),
    ("read_on:{tweet}:1", ""),
    ("summarise:{tweet}", "Simulated summary"),
    ("save:{tweet}:1", "It is in /saved"),
    (">/search we", "2 found"),
    ("found:1", ""),
    (">save 1 2", "Saved, in /saved"),
    ("roundup:1", "Tap the items"),
    ("round_up:{tweet}:1:1", "✓ We took off"),
    ("write_roundup:thread", "Choose from 2 to 10"),
    (">/saved", "2 saved items"),
    (">unsave 1 2", "No longer saved"),
    ("add_word_rules:mute", "should I mute"),
    (">gossip", "“gossip” is muted"),
    ("word_rules:mute:1", "Muted words"),
    ("word_rule:{rule}:1", "Where should this hold?"),
    ("limit_word_rule:{rule}:0", "in all your sources"),
    ("drop_word_rule:{rule}", "no longer muted"),
    ("comment:{tweet}", "Drop the link"),
    ("review:{draft_id}", "Drop the link"),
    ("angles:{draft}", "Three other angles"),
    ("angle:{draft}:{suggested}", "Publish · $0.20"),
    ("ask_me:{draft}", "Simulated question"),
    (">I doubt it", "I doubt it"),
    ("quote:{draft}:0", "Publish · $0.015"),
    ("take_archive:{source}", "no old items waiting"),
    ("mute:{source}", "Muted"),
    ("watching:{source}:resume", "'Pause'"),
    ("account:{source}:remove", "Stop watching this source?"),
    ("source:{source}:folder", "Which folder"),
    ("new_folder:{source}", "be called?"),
    (">Space", "Folder: Space"),
    ("folder_menu:{folder}:threshold", "From what score"),
    ("folder_threshold:{folder}:8", "score of 8"),
    ("folder_pause:{folder}:1", "1 paused"),
    ("folder_pause:{folder}:0", "Pause all"),
    ("rename_folder:{folder}", "be called?"),
    (">Sky", "📁 Sky"),
    ("file:{source}:0", "your default"),
    ("folder:{folder}:1", "0 sources"),
    ("remove_folder:{folder}:1", "is removed"),
    ("find_source", "Which source"),
    (">nasa", "1 source matches"),
    (">/watch snails", "How should I watch"),
    ("topic:{offer}:0", "“snails” on Hacker News"),
    ("follow_topic:{offer}", "snails"),
    (send_opml, "1 could not be read"),
    ("retry_feeds:{offer}", "1 could not be read"),
    ("tune:{source}:threshold:9", "score of 9"),
    ("usual_threshold:{source}", "score of 6, your default"),
    ("describe:{source}:tone", "tone"),
    (">Dry as dust", "Tone: Dry as dust"),
    ("undescribe:{source}:tone", "Tone: your usual"),
    ("watch", "What should I watch?"),
    (offer_accounts, ""),
    ("offer:{offer}:0", "Left out."),
    ("watch_mine", "What is yours?"),
    ("catch_up:0", "nothing that I have not read"),
    # Settings
    ("skip:budget", "You are set up"),
    ("go:settings", "Threshold: 6"),
    ("set:interests", "What do you post about?"),
    (">Moon rocks", "Moon rocks"),
    ("clear:interests", "Interests: none given"),
    ("set:quiet", "When should digests wait?"),
    (">10-7", "Morning or afternoon?"),
    ("reading:quiet:0", "Morning or afternoon?"),
    ("rhythm:daily", "Digests: 08:00"),
    ("threshold:8", "Threshold: 8"),
    ("switch:native_quotes:1", "Quotes: native"),
    ("reset_taste:0", "all 1 of your ratings"),
    ("start_rating", "Would you want this?"),
    ("rate_offered:{tweet}:skip", ""),
    ("language:es", "Your language is Spanish"),
    ("clear:language", "Language: not set"),
    ("build_voice", "too few posts"),
    ("examples", "Paste some posts"),
    (">One\n---\nTwo", "Examples of your posts: 2"),
    ("forget_examples", "Examples of your posts: none"),
    ("connect:heygen", "HeyGen"),
    ("sign_in", "send me the PIN"),
    ("models", "Now: Gemini"),
    ("model_price", "Now: Gemini"),
    ("server", "Send the server’s address"),
    ("server_keyless", "That step is done"),
    ("model:gemini", "Gemini is connected"),
    (">/cancel", "Send text for a new draft"),
    # A draft
    (">Write a post about snails", "What should I make of that?"),
    ("compose:{message}:typed", "Write a post about snails"),
    ("develop:{draft}:thread", "Part 3"),
    (send_photo, "Split into a thread"),
    ("split:{draft}", "Part 2"),
    ("menu:{draft}:parts", "Which part?"),
    ("remove_part:{draft}:1", "269/280"),
    ("suggest_alt:{draft}:{media}", "Suggested alt text"),
    ("use_alt:{draft}:{media}:{suggested}", "alt text: Simulated"),
    ("alt:{draft}:{media}", "Describe the file"),
    (">Teal", "alt text: Teal"),
    ("detach:{draft}:{media}", "length.\n269/280"),
    ("undo:{draft}", "alt text: Teal"),
    ("redo:{draft}", "length.\n269/280"),
    ("add_part:{draft}", "Send the text of the next part"),
    ("edit:{draft}:0", "Send the new text"),
    (">Short", "5/280"),
    ("rewrite:{draft}", "How should it change?"),
    ("tone:{draft}:warmer", "simulated take"),
    ("image:{draft}", "Send a picture"),
    ("draw:{draft}", "made with AI"),
    ("schedule:{draft}", "When?"),
    ("at:{draft}:{in_a_day}", "Scheduled for Thu 11 Feb, 10:00"),
    ("unschedule:{draft}", "Draft for @ada"),
    ("slot:{draft}", "Scheduled for Wed 10 Feb, 13:00"),
    ("delete:{draft}", "Deleted."),
    ("list:deleted:1", "1 deleted draft"),
    ("open:{draft_id}", "Deleted."),
    ("undelete:{draft}", "brought it back"),
    ("resolve:{hold}:keep", "Scheduled for Wed 10 Feb, 13:00"),
    ("publish:{draft}", "Published"),
    ("take_down:{draft}", "Taken down from X"),
    (">Spare words", "Spare words"),
    ("go:queue", "Nothing is scheduled"),
    ("use_words:{message}:draft:0", "Spare words"),
    (restore_backup, "4 scheduled posts may already be on X"),
    ("batch:{batch}:1", "Answer for all"),
    ("batch_answer:{batch}:drafts", "4 drafts went back to /drafts"),
    # Mentions, and what is out
    ("inbox:{connection}:1", "at up to $0.015 each"),
    (get_mentioned, "6 mentions"),
    ("mentions:{group}:2", "Question 5"),
    ("unanswered:2", "6 unanswered mentions"),
    ("dismiss:{mention}:1:1", "5 unanswered mentions"),
    ("inboxes", "Turn off"),
    ("answer:{mention}", "In reply to"),
    ("stance:{draft}:post", "Draft for"),
    (">/help", "To write"),
    ("answer_with:{mention}:{message}", "In reply to"),
    ("publish:{draft}", "Published"),
    ("follow_up:{draft_id}", "Send the follow-up"),
    (">And more", "A follow-up to"),
    ("posts:0", "1 post"),
    (">Worth repeating", "Worth repeating"),
    ("publish:{draft}", "Published"),
    ("again:{draft_id}", "posted this text before"),
    ("paid_numbers:0", "no more numbers"),
    ("use_hours:13:13:17", "daily 13:00, 17:00"),
    ("slot:{draft}", "13:00"),
    ("arrange:1", "Which post should move?"),
    ("move:{draft}:1", "It is first"),
    ("move_to:{draft}:{in_a_day}", "Thu 11 Feb, 10:00"),
    (">Jumps the queue", "Jumps the queue"),
    ("slot:{draft}", "13:00"),
    ("swap:{draft}:{draft_before}", "Thu 11 Feb, 10:00 · Jumps"),
    # A sheet
    (send_sheet, "is ambiguous"),
    ("import_pick:{preview}", "Which column holds the text"),
    ("import_column:{preview}:1", "Which column holds the date"),
    (send_sheet, ""),
    ("import_order:{preview}:1", "3 Apr"),
    ("import_beside:{preview}", "3 Apr"),
    ("import_again:{preview}", "3 Apr"),
    ("import_rows:{preview}", "Scheduled 1 post"),
    ("import_undo:{preview}", "Removed 1 post"),
    ("dates:1:1", "That preview is closed"),
    ("import:1", "That preview is closed"),
    # A video
    ("video_topic", "What should the video be about?"),
    (">Snails", "Video script"),
    ("video:{video_id}:look:1", "Choose a look"),
    ("video_pick:{video}:voice:2", "Voice: "),
    ("video_text:{video}:caption", "Send the text to post"),
    (">Watch this", "Post text: Watch this"),
    ("video_undo:{video}", "Post text: none yet"),
    ("video_discard:{video}", "You discarded it"),
    ("videos:1", "Failed · "),
    ("video_reopen:{video}", "Pay and render"),
    ("video_render:{video}", "HeyGen is rendering this"),
    (fail_render, "No face"),
    ("video_check:{video}", "No face"),
    # Several accounts
    (">/cancel", ""),
    (">Sent on", "Sent on"),
    ("publish:{draft}", "Published"),
    (connect_mastodon, ""),
    ("send_on:{draft_id}:{connection}", "on Mastodon"),
    ("tailor:{draft}:{connection}", "Content warning"),
    ("option_pick:{draft}:{connection}:0:2", "Visibility: unlisted"),
    ("option:{draft}:{connection}:1", "Send the content warning"),
    ("own_text:{draft}:{connection}", "Send the text for"),
    ("own_rewrite:{draft}:{connection}", "own text"),
    ("shared_text:{draft}:{connection}", "Sent on"),
    ("name_set:{draft}", "What do you call these accounts?"),
    (">Toots", "· Toots"),
    ("to_set:{draft}:{set}", "· Toots"),
    ("as_default:{draft}", "New drafts start with these accounts"),
    ("sets", "Toots (default): Mastodon"),
    ("in_default:{connection}:1", "Toots: Mastodon"),
    ("new_set", "What do you call the new set?"),
    (">Spare", "+ Mastodon"),
    ("in_set:{set}:{connection}:1", "✓ Mastodon"),
    ("account_set:{set}:delete", "New set"),
    ("connections", "Where you post"),
    ("connection_set:{connection}:voice", "How do you write"),
    (">Breezy", "Voice: Breezy"),
    ("connection_clear:{connection}:voice", "Voice: your usual"),
    ("connection:{connection}:disconnect", "Nothing is scheduled for it"),
    ("disconnect:{connection}", "is disconnected"),
    ("bluesky", "What is your Bluesky handle"),
    ("mastodon", "What is your handle on Mastodon"),
    ("by_hand", "What is your handle"),
    (">ada", "X by hand is connected"),
    ("to:{draft}:{connection}:1:main", "on X by hand"),
    ("publish:{draft}", "Time to post this yourself"),
    ("posted:{hold}", "Published"),
    ("post_link:{draft_id}", "Send the link to the post"),
    ("add_account:other_by_hand", "What is the place called?"),
    ("skip_field:0", "What is your name or handle there?"),
    ("sign_out", "signed out of the web app"),
    # Tokens
    ("new_token:1", "publish as you without asking"),
    (">Release script", "cbt_"),
    ("tokens", "Release script · may publish"),
    (lambda sb, person: suspend_after_restore(), "I turned your API tokens off"),
    ("reinstate_token:{token}", "may publish\nNever used"),
    ("revoke_token:{token}", "“Release script” is revoked"),
    ("proposals:1:2", "or in /drafts"),
    ("team", "Make a team"),
    ("new_team", "invite of its own"),
    ("reviews:1", "Only a team’s posts"),
    (">/forget", "for good"),
    ("forget:{asked_at}", "Everything is erased"),
]
