from seqbits_common.jit.encoding import UNKNOWN, encode


def test_every_byte_has_the_code_of_its_letter():
    plain = {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3}
    letters = bytes(range(128))
    assert encode(letters).tolist() == [plain.get(chr(b).upper(), UNKNOWN) for b in letters]
