"""Near misses to fit on: the nouns of a video, with an action or a colour that its labels do not have.

They are model-written, and are taken to be absent. Those of `fixed_camera` are not among them.
"""

import re
import zlib
from dataclasses import replace

SETS = ("home", "wide", "cctv", "activitynet_sample", "web_train")
WRONG_ACTIONS = {
    "0BX9N": ("a person dances with a bag", "a person sleeps on the table", "a person tears up a book"),
    "ZS9XR": ("a person jumps on a sofa", "a person sleeps on a couch", "a person falls off the sofa"),
    "XJU8U": (
        "a person crawls through the doorway",
        "a person paints the door",
        "two people hug",
    ),
    "0A8ZT": ("a person throws a phone", "a person is lying on the floor", "a person washes their hair"),
    "013SD": ("a person sits in a box", "a person sleeps in the bed", "a person changes a light bulb"),
    "3MSZA": ("a person kicks the door", "a person is sitting on the floor", "a person climbs a ladder"),
    "Y1HGC": ("a person stands on a chair", "a person runs through a doorway", "a person is mopping"),
    "YSKX3": ("two people have a pillow fight", "a person is reading a book", "a person does a handstand"),
    "OHOFG": ("a person lies on the table", "a person carries a chair", "a person washes a plate"),
    "0AGCS": ("a person sleeps under a blanket", "a person irons a blanket", "a person falls off a chair"),
    "0BXRP": ("the stove is on fire", "a person sits on the kitchen floor", "a person dances in a kitchen"),
    "0BLSL": ("a person repairs the stove", "a person collapses in the kitchen", "two people cook together"),
    "0A8CF": ("a person sleeps at a table", "a person breaks a glass", "a person is running"),
    "0AMBV": (
        "a person is doing sit-ups",
        "a person is brushing their teeth",
        "a person is riding a bicycle",
    ),
    "0AYPZ": ("a person climbs out of a window", "a person is lying on the floor", "a person is eating"),
    "0BWYH": ("a shelf falls over", "a person is sleeping", "a person is jumping"),
    "aboda-video4": ("a man is running", "a man lies on the ground", "a scooter crashes", "two men fight"),
    "traffic_camera": ("a lorry overturns", "a lorry is on fire", "a person walks across the motorway"),
    "vtest": ("people sit on the grass", "people play football on the grass", "a person falls over"),
    "amcrest-1591028951": ("a person washes the car", "a person climbs onto the car"),
}
COLOURS = re.compile(r"\b(red|orange|yellow|green|blue|purple|pink|brown|black|gr[ea]y|white)\b")
RARE_COLOURS = ("red", "orange", "yellow", "green", "blue", "purple")


def near_misses(cases):
    present = [case for case in cases if case.example.windows and case.set in SETS]
    hosts = {case.example.vid: case for case in present}
    asked = [(case, query) for vid, case in hosts.items() for query in WRONG_ACTIONS.get(vid, ())]
    asked += [(c, _recoloured(c.example.query)) for c in present if COLOURS.search(c.example.query)]
    return [
        replace(case, example=replace(case.example, query=query, windows=()), kind="written")
        for case, query in asked
    ]


def _recoloured(query):
    others = [colour for colour in RARE_COLOURS if colour not in query]
    return COLOURS.sub(others[zlib.crc32(query.encode()) % len(others)], query, count=1)
