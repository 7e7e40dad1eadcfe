import pytest
from hypothesis import given
from hypothesis import strategies as st

from adjudicate.files.encoding import as_utf8

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


def decoded(data, size=4096):
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return b"".join(as_utf8(chunks, None, lambda _: None)).decode()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")), st.sampled_from(UNICODE))
def test_any_text_survives_a_unicode_encoding(reply, encoding):
    text = f"id,reply\n1,{reply}\n"
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows_before", [0, 5000])
@pytest.mark.parametrize("reply", ["é", "“so” – café", "€5"])
def test_the_first_accent_may_come_late(encoding, rows_before, reply):
    text = "id,reply\n" + "1,no\n" * rows_before + f"2,{reply}\n"
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("character", ["é", "語", "😀"])
@pytest.mark.parametrize("offset", range(4))
def test_a_character_may_be_split_between_chunks_or_by_the_sample(character, offset):
    text = "x" * 4095 + "é" + "x" * offset + character * 2000
    assert decoded(text.encode()) == text
