import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqbits.sequences.spans import Spans
from seqbits.sequences.texts import Texts

places = st.integers(0, 300)


@given(st.binary(min_size=300, max_size=300), st.lists(st.tuples(places, places).map(sorted)))
def test_gathering_is_slicing(data, spans):
    starts, stops = np.array(spans, np.int64).reshape(-1, 2).T
    gathered = Texts.of_spans(Spans(np.frombuffer(data, np.uint8), starts, stops))
    assert gathered == Texts.of_bytes([data[a:b] for a, b in spans])


@given(st.lists(st.text("ab ") | st.text("aé \t\n\xa0\x1f\x7f")))
def test_first_words_are_those_of_str_split(texts):
    assert list(Texts.of(texts).first_words) == [[*text.split(), ""][0] for text in texts]


@given(st.integers(0, 12), st.integers(-120, 120), st.integers(0, 1200))
def test_numerals_are_those_of_str(digits, shift, count):
    numbers = range(start := max(10**digits + shift, 1), start + count)
    assert list(Texts.numerals(numbers.start, numbers.stop)) == list(map(str, numbers))


@given(st.lists(st.text()), st.integers(-9, 9))
def test_texts_cut_in_two_join_up_again(texts, cut):
    packed = Texts.of(texts)
    assert list(packed[cut:]) == texts[cut:]
    assert Texts.join([packed[:cut], packed[cut:]]) == packed


def test_bytes_that_are_not_utf8_stay_distinct():
    names = Texts.of_bytes([b"caf\xe9 1", b"caf\xe8 1"]).first_words
    assert names.data == rb"caf\xe9caf\xe8"
