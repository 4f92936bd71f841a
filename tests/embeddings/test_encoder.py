"""What a model is given to read."""

import pytest

from wellkept.embeddings import hub
from wellkept.embeddings.encoder import Encoder


def load(folder):
    return Encoder(*hub.find(str(folder)))


@pytest.mark.parametrize(
    ("name", "query", "passage"),
    [("e5-small-v2", "query: ", "passage: "), ("multilingual-E5-base", "query: ", "passage: "), ("base5", "", "")],
)
def test_an_e5_model_gets_its_prefixes_which_are_no_words_of_the_text(tiny_model, monkeypatch, name, query, passage):
    encoder, plain, run, read = load(tiny_model(name)), load(tiny_model("plain")), Encoder._run, []
    monkeypatch.setattr(Encoder, "_run", lambda self, ids: read.append(ids) or run(self, ids))
    assert len(encoder.encode_query("oven").words) == len(encoder.encode("oven").words) == 1
    plain.encode(f"{query}oven")
    plain.encode(f"{passage}oven")
    assert read[:2] == read[2:]
    unprefixed = Encoder(*hub.find(str(tiny_model(name)))[:2])
    assert (encoder.fingerprint != unprefixed.fingerprint) == bool(passage)


def test_what_all_of_an_e5_models_vectors_share_is_taken_out(tiny_model):
    def cosine(name):
        encoder = load(tiny_model(name, offset=9))
        return encoder.encode_query("oven heated first").whole @ encoder.encode("invoices close noon").whole

    assert cosine("e5") < 0.8 < 0.95 < cosine("plain")


@pytest.mark.parametrize(
    "text", ["डेटाबेस बैकअप", "สำรองข้อมูล ทุกวันศุกร์", "தரவுத்தளம் காப்பு", "cafe\u0301s re\u0301sume\u0301s"]
)
def test_a_word_is_not_split_at_its_vowel_marks(tiny_model, text):
    assert len(load(tiny_model("any")).encode(text).words) == 2
