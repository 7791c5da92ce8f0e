import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from momentfinder.language.lemmas import content_lemmas, lemma

FORMS = """
    open opens opened opening | take takes taking took taken | put puts putting | close closes closed closing
    | sneeze sneezes sneezing | glass glasses | shelf shelves | box boxes | dress dressed dresses | shoe shoes
    | tidy tidies tidied tidying | smile smiling | dance dancing | eat eating ate | fall falling
    | play played playing | snuggle snuggling | pour pouring | add added | need needed | bus | speed | ceiling
"""


@pytest.mark.parametrize("forms", [forms.split() for forms in FORMS.split("|")], ids=lambda forms: forms[0])
def test_all_forms_share_the_dictionary_one(forms):
    assert set(map(lemma, forms)) == {forms[0]}


def test_only_content_words_stay():
    assert content_lemmas("The Woman's 2 DOGS are running, and she is not.") == ["woman", "dog", "run"]


@given(st.text())
def test_any_text_gives_words(text):
    assert all(content_lemmas(text))


def test_the_papers_split_is_reproduced(cli, data, tmp_path, quick_figures):
    target = data / "benchmarks" / "qvhighlights" / "highlight_val_release.jsonl"
    source = data / "benchmarks" / "charades_sta" / "charades_sta_train.txt"
    assert cli("diagnose", "concept-gap", target, "--source", source, "--out", tmp_path).code == 0
    found = json.loads((tmp_path / "concept-gap.json").read_text())
    assert found["seen"] + found["unseen"] == 1550
    assert abs(found["seen"] - 635) <= 35
    named = "glass walk sneeze room door cup shelf sit pillow refrigerator blanket"  # in Appendix B.1
    assert set(named.split()) <= set(found["vocabulary"])
