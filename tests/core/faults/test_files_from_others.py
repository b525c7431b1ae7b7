"""Files are data. Each of these tries to be more, against a server on this machine."""

import io
import json
import pickle
import socket
import tarfile
import zipfile

import h5py
import pytest
import rasterio
import shapely
from rasterio.transform import from_origin

import sicmix
from sicmix.reporting import SILENT
from sicmix.settings import HarmonizeSettings
from tests.core.faults.harm import contents, room_for, run
from tests.core.inputs import cells, lonlat, sar_bands, write_chart, write_raster, write_s411

COARSE = HarmonizeSettings(pixel_size=1000)
VECTOR_VRT = (
    '<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>/vsicurl/{url}/a.shp'
    "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
)
RASTER_VRT = (
    '<VRTDataset rasterXSize="50" rasterYSize="40"><Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2'
    '</MDI></Metadata><VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>'
    "/vsicurl/{url}/a.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
)
LINKED_CRS = (
    '{"type": "FeatureCollection", "features": [], '
    '"CRS": {"type": "l\\u0069nk", "properties": {"href": "{url}/crs"}}}'
)


@pytest.fixture
def url(monkeypatch):
    """An address that nothing may call."""
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "text"),
    [*((f"a.{end}", VECTOR_VRT) for end in ("gpkg", "geojson", "gml")), ("a.geojson", LINKED_CRS)],
)
def test_a_chart_cannot_point_to_an_address(tmp_path, url, name, text):
    (tmp_path / name).write_text(text.replace("{url}", url))
    with pytest.raises(sicmix.InputError, match=name):
        sicmix.harmonize([tmp_path / name], tmp_path / "out.tif", COARSE)


def test_the_schema_of_a_gml_chart_is_not_fetched(tmp_path, url):
    chart = write_s411(tmp_path / "a.gml", {"46": shapely.box(0, 70, 1, 71)}, "EPSG:4326", False)
    request = "SERVICE=WFS&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a"
    schema = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    schema += f'xsi:schemaLocation="a {url}?{request}" '
    chart.write_text(chart.read_text().replace("xmlns:ice", schema + "xmlns:ice"))
    assert sicmix.inspect([chart], [(0.5, 70.5)])[0]["labels"][0]["code"] == "46"


@pytest.mark.parametrize("name", ["sar.tif", "sar.tif.msk"])
def test_an_image_cannot_point_to_an_address(tmp_path, url, name):
    sar = write_raster(tmp_path / "sar.tif", sar_bands())
    (tmp_path / name).write_text(RASTER_VRT.format(url=url))
    with pytest.raises(sicmix.InputError, match=rf"{name} is not a"):
        sicmix.prepare(sar, tmp_path / "scene")


def edited(file, change):
    manifest = json.loads(file.read_bytes())
    change(manifest)
    file.write_text(json.dumps(manifest))


def test_a_scene_cannot_give_an_address_as_its_crs(examples, url):
    edited(examples / "scene/scene.json", lambda scene: scene["grid"].update(crs=url))
    with pytest.raises(sicmix.InputError, match="'grid' is not valid"):
        sicmix.predict(examples / "model", examples / "scene", examples / "out")


@pytest.mark.parametrize("name", ["../../scene", "..", "C:scene", "a\\b"])
def test_a_catalogue_cannot_lead_out_of_its_folder(examples, name):
    edited(examples / "catalogue/catalogue.json", lambda c: c["scenes"][0].update(name=name))
    with pytest.raises(sicmix.InputError, match="'scenes' is not valid"):
        sicmix.predict_all(examples / "model", [examples / "catalogue"], examples / "out")


def test_a_model_cannot_run_code(examples):
    class Trap:
        def __reduce__(self):
            return open, (str(examples / "ran"), "w")

    (examples / "model/member-1.safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(sicmix.InputError, match="damaged"):
        sicmix.predict(examples / "model", examples / "scene", examples / "out")
    assert not (examples / "ran").exists()


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    chart = write_chart(tmp_path / "c.gpkg", [cells(0, 0, 5, 5)], CT=["46"])
    with tarfile.open(tmp_path / "c.tar", "w") as tar:
        for name in ("../" * 20 + f"{tmp_path}/up.gpkg", f"{tmp_path}/absolute.gpkg"):
            member = tarfile.TarInfo(name)
            member.size = chart.stat().st_size
            tar.addfile(member, io.BytesIO(chart.read_bytes()))
    earlier = contents(tmp_path)
    assert sicmix.inspect([tmp_path / "c.tar"], [lonlat(1, 1)], reporter=SILENT)[0]["labels"]
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize(("gigabytes", "words"), [(3, "over 2 GB"), (100, "over 16 GB")])
def test_an_archive_cannot_expand_without_bound(tmp_path, gigabytes, words):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
        inner.writestr("chart.gpkg", b"0")
        inner.getinfo("chart.gpkg").file_size = gigabytes * 2**30  # what its directory declares
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as outer:
        outer.write(tmp_path / "inner.zip", "inner.zip")
    with pytest.raises(sicmix.InputError, match=words):
        sicmix.harmonize([tmp_path / "outer.zip"], tmp_path / "out.tif", COARSE)


@pytest.mark.parametrize("trick", ["link", "storage", "virtual", "size"])
def test_hdf_cannot_reach_other_files_or_declare_any_size(tmp_path, trick):
    other = str(tmp_path / "other.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if trick == "link":
            file["inner/x"] = h5py.ExternalLink(other, "/")
        elif trick == "storage":
            file.create_dataset("x", (9,), "u1", external=[(other, 0, 9)])
        elif trick == "virtual":
            layout = h5py.VirtualLayout((9,), "u1")
            layout[:] = h5py.VirtualSource(other, "x", (9,))
            file.create_virtual_dataset("x", layout)
        else:
            file.create_dataset("x", (10**6, 10**6), "f4", chunks=(99, 99))
    with pytest.raises(sicmix.InputError, match=r"a\.h5 (takes .*x from another|has over)"):
        sicmix.prepare(tmp_path / "a.h5", tmp_path / "scene")


@pytest.mark.parametrize(("size", "words"), [(0.04, "from 1 to"), (1, "limit is 3,000,000,000")])
def test_a_mistyped_pixel_size_is_refused_before_anything_is_written(
    archive, tmp_path, capsys, size, words
):
    with room_for(0):
        assert run("prepare", archive[0]["sar"], "--pixel-size", size, "--out", tmp_path / "a") == 2
    assert words in capsys.readouterr().err


def test_a_small_file_cannot_declare_an_endless_image(tmp_path):
    layout = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True}
    place = {"crs": "EPSG:3413", "transform": from_origin(0, 0, 40, 40), "dtype": "uint8"}
    rasterio.open(tmp_path / "hh.tif", "w", "GTiff", 10**5, 10**5, 1, **place, **layout).close()
    with pytest.raises(sicmix.InputError, match="over 3,000,000,000 pixels"):
        sicmix.prepare(tmp_path / "hh.tif", tmp_path / "scene")
