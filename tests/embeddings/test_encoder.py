"""What a model is given to read."""

import pytest

from wellkept.embeddings import hub
from wellkept.embeddings.encoder import Encoder


def load(folder):
    return Encoder(*hub.find(str(folder)))


@pytest.mark.parametrize("name", ["e5-small-v2", "multilingual-E5-base"])
def test_an_e5_model_gets_its_prefixes_which_are_no_words_of_the_text(tiny_model, name):
    e5, plain = load(tiny_model(name)), load(tiny_model("base5"))
    assert e5.encode_query("oven").whole == pytest.approx(plain.encode("query: oven").whole)
    assert e5.encode("oven").whole == pytest.approx(plain.encode("passage: oven").whole)
    assert plain.encode_query("oven").whole == pytest.approx(plain.encode("oven").whole)
    assert e5.encode_query("oven").words == pytest.approx(plain.encode("oven").words)
    assert e5.fingerprint != plain.fingerprint


@pytest.mark.parametrize(
    "text", ["डेटाबेस बैकअप", "สำรองข้อมูล ทุกวันศุกร์", "தரவுத்தளம் காப்பு", "cafe\u0301s re\u0301sume\u0301s"]
)
def test_a_word_is_not_split_at_its_vowel_marks(tiny_model, text):
    assert len(load(tiny_model("any")).encode(text).words) == 2
