import os

import pytest

from sicmix import InputError
from sicmix.charts.reading import read_chart
from sicmix.settings import ChartSettings
from tests.core.inputs import cells, write_chart

SQUARES = [cells(index, 0, index + 1, 1) for index in range(6)]


@pytest.fixture
def read(reporter):
    return lambda path, **settings: read_chart(path, ChartSettings(**settings), reporter)


@pytest.fixture
def chart(tmp_path):
    return write_chart(tmp_path / "chart.shp", SQUARES, CT=["46"] * 6)


def test_field_case_and_type_do_not_matter(tmp_path, read):
    chart = write_chart(tmp_path / "c.gpkg", SQUARES[:2], ct=[1.0, 46.0], poly_type=["i", "i"])
    assert [reading.code for reading in read(chart).readings] == ["01", "46"]


def test_a_source_is_named_unless_the_equals_sign_is_in_the_path(
    tmp_path, chart, read, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_chart(tmp_path / "day=3.shp", SQUARES, CT=["46"] * 6)
    sources = [read(argument).source for argument in (f"NIC={chart}", chart, "day=3.shp")]
    assert sources == ["NIC", "chart", "day=3"]


def test_unknown_codes_are_counted(tmp_path, read):
    chart = write_chart(tmp_path / "c.shp", SQUARES, CT=["46", "64", "64", "x", "92", "92"])
    with pytest.raises(InputError, match=r"c\.shp.*'64' on 2 polygons.*'x' on 1 polygon\b"):
        read(chart)


def test_an_ambiguous_date_is_only_a_warning(tmp_path, read, reporter):
    chart = write_chart(tmp_path / "03042021.shp", SQUARES, CT=["46"] * 6)
    assert read(chart).time is None
    assert "04 March or 03 April" in reporter.warnings[0]


@pytest.mark.parametrize("suffix", [".shp", ".dbf", ".shx"])
def test_a_cut_off_part_never_passes_for_a_whole_chart(chart, read, suffix):
    part = chart.with_suffix(suffix)
    os.truncate(part, part.stat().st_size * 3 // 4)
    with pytest.raises(InputError, match=r"chart\.shp.*again"):
        read(chart)


@pytest.mark.parametrize("suffix", [".dbf", ".prj", ".shx"])
def test_a_missing_part_is_named(chart, read, suffix):
    chart.with_suffix(suffix).unlink()
    with pytest.raises(InputError, match=rf"Put chart\{suffix} beside it"):
        read(chart)


def test_metres_that_claim_to_be_degrees_are_refused(tmp_path, read):
    chart = write_chart(tmp_path / "c.shp", SQUARES, "EPSG:4326", CT=["46"] * 6)
    with pytest.raises(InputError, match="claims to be in degrees"):
        read(chart)
