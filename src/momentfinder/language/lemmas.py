"""A sentence's content words in their dictionary form (EVIDENT's Appendix B.1).

It is done by rule even where spaCy is installed, so that a split is the same on every machine.
"""

import re

from momentfinder.language.nouns import word_places

_STOP_WORDS = """
    a about above across after again against all along also am an and another any are around as at away back
    be because been before behind being below between both but by can could d did do does doing done down
    during each few for from further had has have having he her here hers herself him himself his how i if in
    into is it its itself just ll m me more most my myself no nor not now of off on once one only onto or
    other our ours out over own re s same she should so some someone something such t than that the their
    theirs them themselves then there these they this those through to too toward towards under until up ve
    very was we were what when where which while who whom why will with would you your yours
"""
_IRREGULAR = """
    ate:eat eaten:eat awoke:awake began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child clothes:clothes drank:drink drawn:draw drew:draw
    driven:drive drove:drive drunk:drink dying:die feet:foot fell:fall fallen:fall flew:fly found:find
    gave:give given:give goes:go gone:go got:get held:hold hung:hang knives:knife laid:lay lying:lie
    made:make men:man ran:run ridden:ride rode:ride said:say sang:sing sat:sit seen:see
    shelves:shelf shook:shake shown:show slept:sleep spoke:speak stood:stand swam:swim swept:sweep
    taken:take teeth:tooth threw:throw thrown:throw told:tell took:take tying:tie went:go wives:wife
    woke:wake woken:wake women:woman wore:wear worn:wear written:write wrote:write
"""
_WHOLE = """
    anything building ceiling clothing evening everything morning news nothing series wedding
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_KNOWN = dict(pair.split(":") for pair in _IRREGULAR.split()) | {word: word for word in _WHOLE.split()}

_VERB = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_DOUBLED = re.compile(r"..([bdgmnprt])\1$")
# One short syllable would have doubled its consonant (taking), and some endings need an e (dancing).
_LOST_AN_E = re.compile(
    r"^[^aeiou]*[aeiou][^aeiouwxy]$|(?:[cuv]|[^sz][sz]|[dr]g|[bdfgkpt]l|[^aeo](?:at|[iu]r))$"
)


def content_lemmas(sentence: str) -> list[str]:
    words = (sentence[start:end].lower() for start, end in word_places(sentence))
    return [lemma(word) for word in words if word not in STOP_WORDS and not word.isdigit()]


def lemma(word: str) -> str:
    """Of a lower-case English word. Rare words may come out misspelt, which seldom splits their forms."""
    if word in _KNOWN or len(word) <= 3:
        return _KNOWN.get(word, word)
    if word.endswith(("ies", "ied")):
        return word[:-3] + "y" if len(word) > 4 else word[:-1]
    if word.endswith(("sses", "shes", "ches", "xes")):
        return word[:-2]
    if word.endswith("s"):
        return word if word.endswith(("ss", "us", "is")) else word[:-1]
    if not (verb := _VERB.fullmatch(word)):
        return word
    stem = verb[1]
    return stem[:-1] if _DOUBLED.search(stem) else stem + "e" * bool(_LOST_AN_E.search(stem))
