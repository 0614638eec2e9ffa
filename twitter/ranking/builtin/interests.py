"""Reading what a user typed as their interests: what they want, and what they do not."""

from dataclasses import dataclass

import regex

MAX_INTERESTS = 60

_NO_BEFORE = (
    r"no more|no|not|never|nothing|none of|without|except|excluding|exclude|avoid|skip|ignore|less|fewer|anything but"
    r"|(?:i )?(?:do not|don['’]?t) (?:want|like|care)|(?:i )?(?:hate|dislikes?)|(?:i am|i['’]m) not"
    r"|nada|sin|ni|menos|excepto|salvo|não|sem|exceto|pas|sans|sauf|rien|aucune?|non|niente|senza|tranne|nessuna?"
    r"|kein(?:e[nmrs]?)?|nichts?|ohne|außer|geen|niet|zonder|behalve|inte|ingen|inga|inget|ikke|utan|uden|uten|ei"
    r"|nie|bez|żadn\w+|žádn\w+|ne|nem|nu|fără|не|нет|без|кроме|никак\w+|ні|крім|όχι|χωρίς|δεν|εκτός"
    r"|لا|بدون|לא|בלי|tanpa|bukan|tidak|không"
)
_NO_BEFORE_UNSPACED = r"不要|不看|不喜欢|不喜歡|不想看|除了|ไม่เอา|ไม่ชอบ|-(?=\w)"
_NO_AFTER = (
    r"\s(?:yok|hariç|istemiyorum|olmasın|नहीं|nein danke|no,? thanks|nélkül)"
    r"|[はがにを]?(?:以外|不要|なし|いらない|興味が?ない|除く|除外|嫌い)|[은는]?\s?(?:제외|싫어요?|빼고)|除外"
)
# What stands between a "no" and its subject, or before a subject that is wanted.
_FILLER = (
    r"interested in|interest in|(?:i am|i['’]m) (?:interested in|into)|i (?:like|love|follow|care about)"
    r"|anything(?! but)|about|on|for|any|mostly|especially|also|please|and|but"
    r"|de|di|del|d['’]|sobre|sur|über|quiero|me (?:interesa|gusta)n?"
)
_NOT_A_NO = r"no[ -]code|no man['’]s|non[ -]?(?:profit|fiction)|less css"
_OR = r"or|nor|o|ni|ou|nem|né|oder|noch|или|ни|ή|ούτε"
_AND = rf"and|&|y|e|et|und|en|och|og|i|ja|és|și|ve|dan|và|и|та|και|{_OR}"

_SENTENCES = regex.compile(r"[\n;；。!?]|\.(?:\s|$)")
_PIECES = regex.compile(
    r"[,，、،•()]|\s[-–—]\s|\s(?:but|pero|mais|aber|ma|mas|но|αλλά)\s(?<!anything but\s)"
    r"|\s(?:and\s)?(?=(?:except|excluding|excepto|sauf|außer|tranne|кроме)\s)|\s(?:and|y|et|und|e|и)\s(?=(?:no|not|nada|pas|kein\w*|niente|без)\s)",
    regex.I,
)
_REFUSAL = regex.compile(
    rf"(?!{_NOT_A_NO})(?:(?:{_NO_BEFORE})[\s:]+|{_NO_BEFORE_UNSPACED})(?P<subject>.+)|(?P<subject>.+?)(?:{_NO_AFTER})",
    regex.I,
)
_LEAD_IN = regex.compile(rf"^(?:[-*]\s+)?(?:(?:{_FILLER})(?:[\s:]+|(?<=['’])))*", regex.I)
_JOINS = regex.compile(
    rf"\s(?:{_AND})\s|\s?/\s?|(?<=\P{{Hiragana}})[とや](?=\P{{Hiragana}})|・|(?<=\w\w)[和与與](?=\w\w)", regex.I
)
_ENDS_A_LIST = regex.compile(rf"(?:^|\s)(?:{_OR})\s", regex.I)


@dataclass(frozen=True)
class Interest:
    name: str
    is_wanted: bool

    @property
    def parts(self) -> list[str]:
        """For "film and TV", each of the two."""
        return [part for part in _JOINS.split(self.name) if any(map(str.isalnum, part))] or [self.name]

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys([self.name, *self.parts]))


def parse_interests(text: str) -> list[Interest]:
    found = []
    for sentence in _SENTENCES.split(text):
        pieces = [piece.strip() for piece in _PIECES.split(sentence) if piece.strip()]
        # In "no crypto, sport or politics" and in "not: a, b", the "no" is for the whole list.
        is_in_refused_list = False
        for piece in pieces:
            refusal = _REFUSAL.fullmatch(_LEAD_IN.sub("", piece))
            name = _LEAD_IN.sub("", refusal["subject"] if refusal else piece).strip(" \"'“”«»:")
            if any(map(str.isalnum, name)):
                interest = Interest(name, is_wanted=not refusal and not is_in_refused_list)
                found += [interest] if interest.is_wanted else [Interest(part, False) for part in interest.parts]
            is_in_refused_list |= bool(refusal and (":" in piece or _ENDS_A_LIST.search(pieces[-1])))
    return list(dict.fromkeys(found))[:MAX_INTERESTS]
