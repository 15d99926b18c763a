import numpy as np
import pybigtools
import pyBigWig
import pytest

from seqbits.formats.tracks.bigwig import write_bigwig


def written(path, lengths, step):
    """Write random bins with gaps, and return the value of each base."""
    rng, values = np.random.default_rng(1), {}
    with write_bigwig(path, lengths, step) as writer:
        for name, length in lengths.items():
            bits = rng.random(-(-length // step), np.float32)
            bits[bits < 0.002] = np.nan
            writer.add(bits)
            values[name] = bits.repeat(step)[:length]
    return values


@pytest.mark.parametrize("step", [1, 7])
def test_two_readers_find_every_base_and_the_summaries(tmp_path, step):
    path, lengths = tmp_path / "a.bw", {"z": 1_000_003, "none": 0, "é": 25, "a": 300_000}
    values = written(path, lengths, step)
    one, other = pyBigWig.open(str(path)), pybigtools.open(str(path))
    assert one.chroms() == other.chroms() == lengths
    for name in "zéa":
        np.testing.assert_array_equal(one.values(name, 0, lengths[name]), values[name])
        assert list(other.records(name)) == list(one.intervals(name))

    everything = np.concatenate(list(values.values())).astype(float)
    assert one.header()["nBasesCovered"] == np.count_nonzero(~np.isnan(everything))
    assert one.header()["sumData"] == pytest.approx(np.nansum(everything), abs=1)
    assert len(other.zooms()) >= 6
    for width in other.zooms():
        summaries = list(other.zoom_records(width, "z"))
        assert len(summaries) == -(-lengths["z"] // width)
        for start, end, summary in summaries[::97]:
            inside = values["z"][start:end]
            assert summary["sum"] == pytest.approx(np.nansum(inside), rel=1e-4)
            assert (summary["min_val"], summary["max_val"]) == (
                np.nanmin(inside),
                np.nanmax(inside),
            )
    assert one.stats("a", type="max") == [np.nanmax(values["a"])]


def test_a_draft_of_70_000_records_has_deep_trees(tmp_path):
    lengths = {f"contig{number}": 30 for number in range(70_000)}
    values = written(tmp_path / "a.bw", lengths, 20)
    reader = pyBigWig.open(str(tmp_path / "a.bw"))
    assert reader.chroms() == lengths
    for name in [*list(lengths)[::997], "contig69999"]:
        np.testing.assert_array_equal(reader.values(name, 0, 30), values[name])


def test_a_track_without_data_can_be_opened(tmp_path):
    with write_bigwig(tmp_path / "a.bw", {"gap": 5000}, 20) as writer:
        writer.add(np.full(250, np.nan, np.float32))
    assert np.isnan(pyBigWig.open(str(tmp_path / "a.bw")).values("gap", 0, 5000)).all()
