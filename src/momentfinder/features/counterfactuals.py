"""What else a sentence could have said: another action, another colour, or another kind of thing.

Swapping one choice of a family for another moves a sentence's vector by their difference. So a picture can
be compared with all of a sentence's counterfactuals without encoding them, in any language.
"""

import numpy as np

from momentfinder.base.moments import Floats
from momentfinder.features.features import unit

_ACTIONS = (
    "standing still, walking, running, sitting, "
    "lying down, falling down, jumping, dancing, kneeling, crouching, bending over, "
    "climbing, crawling, doing exercises, eating, drinking, cooking, reading, writing, talking on a phone, "
    "using a computer, watching television, sleeping, cleaning, washing, getting dressed, opening a door, "
    "carrying a box, carrying a bag, pushing something, throwing something, picking something up, "
    "reaching for something, waving, laughing, singing, talking, fighting, hugging someone, "
    "riding a bicycle, riding a motorcycle, driving, swimming, playing an instrument, playing with a ball, "
    "shopping, smoking, looking around, repairing something, taking a photo, holding an umbrella, "
    "walking a dog, working at a desk, looking out of a window, going down the stairs"
)
_TRAFFIC = (
    "parked, driving along a road, turning, crashing, on fire, with its door open, being washed, "
    "in a traffic jam"
)
_COLOURS = "red, orange, yellow, green, blue, purple, pink, brown, black, grey, white"
_KINDS = (
    "car, bus, truck, van, motorcycle, bicycle, boat, train, tractor, "
    "person, dog, cat, bird, horse, cow, deer, fox, bear, squirrel"
)
# What each family stands for, the sentences that hold a choice, and its choices.
FAMILIES = (
    ("action", ("a person {}",), _ACTIONS.split(", ")),
    ("action", ("a car {}",), _TRAFFIC.split(", ")),
    ("colour", ("a {} car", "a person in a {} shirt", "a {} box"), _COLOURS.split(", ")),
    ("kind", ("a {}",), _KINDS.split(", ")),
)
CHOICES = [form.format(each) for _, forms, choices in FAMILIES for each in choices for form in forms]
NO_SHORTFALLS = dict.fromkeys((name for name, _, _ in FAMILIES), 0.0)
UNNAMED, NAMED = 0.15, 0.8  # the cosine of a sentence with a choice that it lacks, and with all that it says
SHARPNESS = 20  # of the softmax that tells which choices a sentence names


class Counterfactuals:
    def __init__(self, vectors: Floats) -> None:
        """`vectors` are those of `CHOICES`."""
        self._families = []
        for name, forms, choices in FAMILIES:
            own, vectors = np.split(vectors, [len(forms) * len(choices)])
            own = own.reshape(len(choices), len(forms), -1).mean(axis=1)
            self._families.append((name, unit(own - own.mean(axis=0))))

    def shortfalls(self, query: Floats, picture: Floats) -> dict[str, float]:
        """By how much the picture fits another choice better than the query's own, as far as it names one."""
        shortfalls = dict(NO_SHORTFALLS)
        for name, choices in self._families:
            likeness, fits = choices @ query, choices @ picture
            named = np.clip((likeness.max() - UNNAMED) / (NAMED - UNNAMED), 0, 1)
            own = np.average(fits, weights=np.exp(SHARPNESS * likeness))
            shortfalls[name] += float(named * (fits.max() - own))
        return shortfalls
