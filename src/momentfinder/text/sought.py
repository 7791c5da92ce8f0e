"""What a query asks of timed text: "he says the ferry is late" asks for "the ferry is late", said."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from momentfinder.text.folding import plain

Medium = Literal["said", "shown"]

QUOTATION = re.compile('["“„«「『](.+?)["”“»」』]')
SPEAKER = r"he|she|they|we|someone|somebody|the \w+|an? \w+"
SAYS = (
    "say|says|said|saying|mentions?|mentioned|explains?|explained|asks|recommends|discuss(?:es)?|"
    "(?:talks?|talking|speaks?|speaking) (?:about|of)"
)
SURFACE = "slides?|screens?|signs?|titles?|captions?|headings?|headlines?|banners?|labels?|text"
SHOWS = (
    "about|on|for|with|of|listing|showing|saying|reading|titled|called|says|reads|shows|"
    "named|mentioning|explaining|containing|where|(?:that|which) (?:says|reads|shows|lists|mentions|explains)"
)
ARTICLE = "(?:(?:the|an?) )"
# The first that fits is taken. Each keeps the group `gist`.
FRAMES: dict[str, Medium | None] = {
    rf"{ARTICLE}?(?:{SURFACE}) (?:{SHOWS}):? (?P<gist>.+)": "shown",
    r"the (?P<gist>.+) slides?": "shown",
    r"(?P<gist>.+) (?:is |appears )?(?:written |shown )?on (?:the )?screen": "shown",
    rf"(?:(?:the (?:part|bit|moment) )?(?:where|when) )?"
    rf"(?:{SPEAKER}) (?:is |are )?(?:{SAYS}),?(?: that)? (?P<gist>.+)": "said",
    rf"{ARTICLE}?(?:part|bit|section|segment|moment) (?:about|on) (?P<gist>.+)": None,
}


@dataclass(frozen=True)
class Sought:
    text: str  # what is in quotation marks, or else the query without a frame such as "the slide about"
    is_quoted: bool  # only those very words will do
    is_framed: bool  # it asks for text or a subject, and so not for a picture
    medium: Medium | None  # whether it says that the words are said, or shown

    @classmethod
    def of(cls, query: str) -> Self:
        query = " ".join(query.split())
        frames = ((re.fullmatch(frame, query, re.IGNORECASE), medium) for frame, medium in FRAMES.items())
        gist, medium = next(((found["gist"], medium) for found, medium in frames if found), (query, None))
        quotation = QUOTATION.search(query)
        return cls(quotation[1] if quotation else gist, bool(quotation), gist != query, medium)

    @property
    def words(self) -> str:
        return plain(self.text)
