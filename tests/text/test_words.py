# ruff: noqa: RUF001
import sqlite3

import pytest
from hypothesis import given, settings, strategies

from momentfinder.text.folding import plain
from momentfinder.text.matching import by_words
from momentfinder.text.names import names_agree
from momentfinder.text.numbers import numbers_agree
from momentfinder.text.sought import Sought
from momentfinder.text.transcript import Line, Transcript
from momentfinder.text.words import TABLE, add_texts, shortlist


def chance(query, text):
    sought, index = Sought.of(query), sqlite3.connect(":memory:")
    index.execute(TABLE)
    add_texts(index, 0, [text])
    places = shortlist(index, sought.words, [0]) if sought.words else []
    index.close()
    found = by_words(sought, {0: Transcript.of([Line(0, 1, text)])}, places)
    return max((match.probability for match in found if match.has_specifics(sought)), default=0)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("تغادر السفينة غدا", "تُغَادِرُ السَّفِينَةُ غَدًا عِنْدَ الْفَجْرِ"),
        ("الى المدرسه", "ذهب إلى المـــدرسة"),
        ('"سفينة"', "وصلت السفينة"),
        ("كتاب علي", "کتاب علی"),
        ("שלום עולם", "שָׁלוֹם עוֹלָם"),
        ('"ילד"', "הילד ישן"),
        ("KIRMIZI IŞIK", "Kırmızı ışık yanıyor."),
        ('"istanbul"', "İSTANBUL'DA"),
        ("lodz, tromso i dakovo", "Łódź, Tromsø i Đakovo"),
        ('"duong di"', "Đường đi"),
        ("grosse oeuvre", "Große Œuvre"),
        ("οδος αθηνας", "ΟΔΌΣ ΑΘΗΝΆΣ"),
        ("еще елка", "Ещё ёлка"),
        ("जरूर हंसना", "ज़रूर हँसना"),
        ("这个东西卖多少钱", "請問這個東西賣多少錢"),
        ("這個東西", "请问这个东西卖多少钱"),
        ("こーひー", "ｺｰﾋｰをください"),
        ('"호텔"', "호텔은 오늘 문을 닫았습니다"),
        ('"សាលា"', "ខ្ញុំទៅសាលារៀន"),
        ('"hôtel"', "L’hôtel est fermé ce soir."),
        ('"l\'hotel"', "L’hôtel est fermé ce soir."),
        ("lhotel est ferme", "L’hôtel est fermé ce soir."),
        ('"dont"', "I don’t know"),
        ('"Dijkstra"', "Dijkstra's algorithm"),
        ('"Fahrkarte"', "Die Fahr\u00adkarte\u200e, bitte"),
        ("الغرفة 207", "الغرفة ٢٠٧"),
        ('"Chapter two"', "Chapter 2"),
        ('"chapitre 17"', "Chapitre dix-sept"),
        ('"Part 4"', "Part IV"),
        ("the part about Kalman filters", "Lecture 4: Kalman Filters"),
        ("he mentions his Patreon", "check out my patreon"),
        (
            "the slide listing Prim's, Kruskal's and Floyd Warshall",
            "Prim's Kruskal's FloydWarshall Floyd Warshall",
        ),
    ],
)
def test_words_match_however_they_are_typed(query, text):
    assert chance(query, text) > 0.75


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ('"can"', "I can't go"),
        ('"कम"', "काम"),
        ('"かき"', "かぎ"),
        ("ไปตลาด", "ดาวตกไม่เปล่า"),
        ("Chapter 7", "Chapter 2"),
        ("welcome to the meeting with John", "welcome to the meeting with Joan"),
    ],
)
def test_other_words_do_not(query, text):
    assert chance(query, text) < 0.1


@pytest.mark.parametrize(
    ("query", "passage", "agree"),
    [
        ("Chapter 7", "Chapter 17", False),
        ("Chapter 7", "Chapter 2, page 7", False),
        ("Chapter 7", "An overview", False),
        ("chapter seven", "Chapter 2", False),
        ("chapitre sept", "Chapitre 2", False),
        ("chapter one", "Chapter 2", False),
        ("the third lesson", "the second lesson", False),
        ("version 3.5", "version 3.6", False),
        ("第七章", "第二章", False),
        ("Q3 results", "Q4 results", False),
        ("Chapter 7", "chapter seven", True),
        ("Chapter 7", "Chapter 07: Trees", True),
        ("Chapter 7", "Chapter VII", True),
        ("Chapter 7", "Kapitel sieben", True),
        ("Chapter 7", "глава седьмая", True),
        ("第7章", "第七章", True),
        ("1000 euros", "1,000 euros", True),
        ("in 1984", "in nineteen eighty four", True),
        ("the one about cats", "cats purr", True),
        ("cut the power first", "turn off 2 switches", True),
        ("leave at once", "go in 5 minutes", True),
    ],
)
def test_numbers_must_match(query, passage, agree):
    assert numbers_agree(query, passage) == agree


@pytest.mark.parametrize(
    ("query", "passage", "agree"),
    [
        ("Kalman filters", "Particle filters", False),
        ("kalman filters", "particle filters", False),
        ("Dijkstra's algorithm", "Prim's algorithm", False),
        ("John opens the meeting", "Mary opens the meeting", False),
        ("we flew to Austria", "we flew to Australia", False),
        ("Plan B", "Plan A", False),
        ("APPENDIX C", "APPENDIX D", False),
        ("la reunión con Pedro", "la reunión con Juan", False),
        ("we use Dijkstra here", "we use dykstra here", True),
        ("built on DFS", "built on D.F.S.", True),
        ("Tickets are sold on board", "Passes are sold on board", True),
        ("Part II", "Part 2", True),
        ("what I paid", "the price", True),
        ("a trip to Moscow", "поездка в Москву", True),
        ("rechtzeitig genug Wasser trinken", "Drink before you feel thirsty", True),
        ("ein Ersatz für Butter im Rezept", "Swap the butter for oil", True),
        ("enfriar la masa", "chill the dough", True),
    ],
)
def test_names_must_match(query, passage, agree):
    assert names_agree(query, passage) == agree


@settings(derandomize=True, max_examples=150, deadline=None)
@given(strategies.text(max_size=20))
def test_any_text_holds_its_own_specifics_and_can_be_sought(text):
    assert numbers_agree(text, text)
    assert names_agree(text, text)
    assert 0 <= chance(text, text) <= 1
    assert '"' not in plain(text)


def test_the_passages_that_earlier_releases_stored_come_apart_into_lines():
    whole = Transcript.of([Line(0, 1, "one"), Line(1, 2, "two"), Line(2, 3, "three"), Line(9, 10, "four")])
    stored = dict(Transcript(whole.passages, []).packed())
    del stored["runs"]
    again = Transcript.unpacked(stored)
    assert (again.lines, again.runs) == (whole.lines, whole.runs)
