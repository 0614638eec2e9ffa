import pytest

from tests.support.people import do, labels
from twitter.digests.phrases import fold, pattern_of
from twitter.models import Source
from twitter.watchlist import folders


@pytest.mark.parametrize(
    ("phrase", "has_it", "lacks_it"),
    [
        ("crypto", "All in on #Crypto!", "Modern cryptography"),
        ("AI", "An AI-made song", "He said so"),
        ("open source", "It is Open-\nSource now", "An open sourcebook"),
        ("C", "Written in C.", "Written in C++"),
        ("c++", "Why C++?", "abc++"),
        (".NET", "On .net 9", "On .network"),
        ("Straße", "DIE STRASSE", "Straßenbahn"),
        ("año", "Un AN\u0303O", "Un ano"),
        ("кот", "Мой КОТ спит", "который"),
        ("istanbul", "İSTANBUL’da", "İstanbullu"),
        ("كتب", "هو كَتَبَ", "مكتبة"),
        ("कम", "कम दाम", "कमी"),
        ("比特币", "今天比特币大跌", "比特率"),
        ("AI", "生成ＡＩの未来", "新しいMAILの形"),
        ("パン", "朝はパンを食べる", "ジャパンのパンダ"),
        ("ฟุตบอล", "ข่าวฟุตบอลวันนี้", "ข่าวฟุตซอล"),
        ("말", "말이 달린다", "말레이시아 정말"),
        ("🚀", "Up🚀up", "Up"),
    ],
)
def test_a_phrase_is_found_as_whole_words_in_any_script(phrase, has_it, lacks_it):
    assert [bool(pattern_of(phrase).search(fold(text))) for text in (has_it, lacks_it)] == [True, False]


@pytest.mark.slow
def test_a_muted_word_is_neither_scored_nor_told_and_a_followed_one_always_is(sb, ada, bob, nasa):
    bob.watch("nasa")
    do(ada, ">/mute crypto, “big game”", ">/follow Europa")
    muted = sb.x.post(nasa, "Crypto moons [score 9]")
    kept = sb.x.post(nasa, "Cryptography moons [score 9]")
    followed = sb.x.post(nasa, "No crypto on europa [score 1]")

    ada.cycle()

    assert ada.last.links == [followed.url, kept.url] and "You follow “Europa”" in ada.last.text
    assert "Crypto moons" not in str(sb.gemini.prompts[0].data)
    assert "“crypto”, which you have muted" in ada.say(f"/why {muted.url}").text
    assert "“Europa”, which you follow" in ada.say(f"/why {followed.url}").text
    bob.cycle()
    assert bob.last.links == [muted.url, kept.url] and "There are none" in bob.say("/mute").text


@pytest.mark.slow
def test_a_change_of_mind_holds_for_what_has_not_been_seen(sb, ada, nasa, clock):
    ada.tenant.change(digest_times=["12:00"])
    do(ada, ">/mute rockets", ">/follow gossip")
    texts = ("Rockets [score 8]", "Comets [score 2]", "Crypto [score 8]", "Gossip [score 2]")
    rockets, comets, *_ = (sb.x.post(nasa, text) for text in texts)
    ada.cycle()

    do(ada, ">/mute", "Remove", ">/follow", "Remove", "Add words", ">comets", ">/mute crypto")
    clock.advance(hours=2, minutes=5)
    ada.cycle()

    assert [digest.links for digest in ada.digests] == [[comets.url, rockets.url]]


def test_a_rule_can_hold_for_one_folder(sb, ada, nasa):
    esa = ada.watch("esa")
    folders.move(folders.folder_named(ada.id, "Europe"), Source.objects.for_chat(ada.id).get(handle="esa"))

    assert "is muted in Europe" in do(ada, ">/mute budget", "Choose a folder", "Europe").text
    posts = [sb.x.post(account, "The budget [score 8]") for account in (nasa, esa)]
    ada.cycle()

    assert ada.last.links == [posts[0].url]


def test_the_newer_rule_for_a_phrase_replaces_the_older_and_bad_ones_are_refused(ada):
    do(ada, ">/mute <b>Rust", ">/follow <b>rust")

    assert "<b>rust" in labels(ada.say("/follow")) and "There are none" in ada.say("/mute").text
    assert "Give a word" in ada.say("/mute , -").text and "limit is 100" in ada.say(f"/mute {'a' * 101}").text
    assert "limit is 200" in ada.say("/mute " + ", ".join(f"w{number}" for number in range(200))).text
