import os
import shutil
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from rasterio.windows import Window

import sicmix
from sicmix.settings import PrepareSettings
from tests.core.inputs import read_bands
from tests.core.sensors.products import Frame, measure, open_measurement, range_doppler
from tests.support import shared

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

TRUE = {"HH": -17.0, "HV": -29.0}
SIGMAS = {name: 10 ** (level / 10) for name, level in TRUE.items()}
FRAME = Frame(-140, 75)


def round_point(scene, longitude, latitude, reach):
    """dB and degrees near a point, and each pixel's offset from it in pixels."""
    with rasterio.open(scene / "sar.tif") as file:
        x, y = Transformer.from_crs(4326, file.crs, always_xy=True).transform(longitude, latitude)
        column, row = ~file.transform * (x, y)
        window = Window(int(column) - reach, int(row) - reach, 2 * reach + 1, 2 * reach + 1)
        stored = file.read(window=window, masked=True).astype(float).filled(np.nan)
        values = [v * scale + offset for v, scale, offset in zip(stored, file.scales, file.offsets)]
    offsets = (
        np.indices(stored.shape[1:]) - reach + 0.5 - np.array([row, column])[:, None, None] % 1
    )
    return values, offsets


def miss_of_mark(scene, point, background, reach=8):
    (decibels, *_), offsets = round_point(scene, *point, reach)
    excess = np.where(decibels > background + 3, 10 ** (decibels / 10), 0)
    return np.hypot(*((offsets * excess).sum((1, 2)) / excess.sum()))


def mark(lines, pixels, line, pixel):
    return 10 * np.exp(-((lines[:, None] - line) ** 2 + (pixels - pixel) ** 2) / 3)


def test_closed_loop_on_the_real_ew_annotation(tmp_path):
    """Patches of known σ⁰ in each sub-swath and on seams, with marks placed by the orbit."""
    (real,) = shared("data/sentinel1").glob("S1A_EW_*")
    product = shutil.copytree(real, tmp_path / real.name, copy_function=shutil.copyfile)
    annotation = ElementTree.parse(product / "annotation/ew-hh.xml")
    ties = annotation.findall(".//geolocationGridPoint")
    ties = np.array([[float(t.findtext(k)) for k in ("longitude", "latitude")] for t in ties])
    locate, ties = range_doppler(annotation), ties.reshape(23, 21, 2)
    cells = [(row, column) for row in (1, 6, 11, 16, 20) for column in (0, 5, 9, 13, 16, 19)]
    points = [0.1 * ties[row, column] + 0.9 * ties[row + 1, column + 1] for row, column in cells]

    for name, sigma in SIGMAS.items():
        tables = [
            ElementTree.parse(product / f"annotation/calibration/{kind}-ew-{name.lower()}.xml")
            for kind in ("calibration", "noise")
        ]
        path = product / f"measurement/ew-{name.lower()}.tiff"
        with open_measurement(path, (10708, 10487), tiled=True, sparse_ok=True) as file:
            for line, pixel in (locate(*point) for point in points):
                lines, pixels = (np.arange(-48, 49) + int(at) for at in (line, pixel))
                truth = sigma + (name == "HH") * mark(lines, pixels, line, pixel)
                window = Window(pixels[0], lines[0], len(pixels), len(lines))
                file.write(measure(*tables, truth, lines, pixels), 1, window=window)

    result = sicmix.prepare(product, tmp_path / "scene")
    assert (result["grid"]["crs"], result["grid"]["pixel_size"]) == ("EPSG:3413", 40)
    assert result["time"] == "2022-11-30T01:43:42Z"
    misses = [miss_of_mark(tmp_path / "scene", point, TRUE["HH"]) for point in points]
    errors = []
    for point in points:
        (hh, hv, _), offsets = round_point(tmp_path / "scene", *point, 30)
        errors += [*(hh - TRUE["HH"])[np.hypot(*offsets) > 10], *(hv - TRUE["HV"]).ravel()]
    print(f"worst: {np.max(misses):.2f} pixels, {np.abs(errors).max():.3f} dB")
    assert np.max(misses) < 1
    assert np.abs(errors).max() < 0.3


def test_the_real_zip_of_an_old_processor(tmp_path, reporter):
    (real,) = shared("data/sentinel1").glob("S1A_IW_*.zip")
    with pytest.raises(sicmix.InputError, match="no measurement of VV or VH"):
        sicmix.prepare(real, tmp_path / "scene")

    product = shutil.copyfile(real, tmp_path / real.name)
    with zipfile.ZipFile(product, "a", zipfile.ZIP_DEFLATED) as file:
        annotation, calibration, noise = (
            ElementTree.fromstring(file.read(name))
            for part in ("annotation/s1a", "/calibration-s1a", "/noise-s1a")
            for name in file.namelist()
            if f"{part}-iw-grd-vv" in name
        )
        shape = [int(annotation.findtext(f".//numberOf{side}")) for side in ("Lines", "Samples")]
        lines, pixels = np.arange(8000, 8256), np.arange(12000, 12256)
        with open_measurement(tmp_path / "vv.tiff", shape, tiled=True, sparse_ok=True) as tiff:
            values = measure(calibration, noise, 0.1, lines, pixels)
            tiff.write(values, 1, window=Window(12000, 8000, 256, 256))
        file.write(tmp_path / "vv.tiff", f"{real.stem}.SAFE/measurement/s1a-iw-grd-vv-001.tiff")
    result = sicmix.prepare(
        product, tmp_path / "scene", PrepareSettings(pixel_size=200), reporter=reporter
    )
    assert result["channels"] == ["VV", "incidence"]
    assert np.nanmax(np.abs(read_bands(tmp_path / "scene/sar.tif")["VV"] + 10)) < 0.3
    assert "no measurement of VH" in reporter.warnings[0]
    assert "processor 2.36" in reporter.warnings[1]


@pytest.mark.parametrize(
    ("frame", "options", "crs"),
    [
        (Frame(180, 72), {}, "EPSG:3413"),
        (Frame(10, 89.98), {"old": True}, "EPSG:3413"),
        (Frame(-179.9, -75, 340), {"layout": "cog"}, "EPSG:3976"),
        (Frame(-20, 76), {"layout": "aws", "hill": 150}, "EPSG:3413"),
        (Frame(15, 78), {"denoised": True}, "EPSG:32633"),
    ],
    ids=["180°", "pole, old noise", "Antarctic, COG", "terrain, AWS", "denoised, UTM"],
)
def test_closed_loop_anywhere_on_earth(tmp_path, frame, options, crs):
    marks = [(30.3, 41.6), (150, 180), (201.5, 122), (270, 330.2)]
    bright = sum(mark(*map(np.arange, frame.shape), *at) for at in marks)
    product = frame.write(tmp_path, {**SIGMAS, "HH": SIGMAS["HH"] + bright}, **options)
    settings = PrepareSettings(crs=crs if "326" in crs else None)
    result = sicmix.prepare(product, tmp_path / "scene", settings)

    assert result["grid"]["crs"] == crs
    assert result["pixels"]["sea"] == pytest.approx(np.prod(frame.shape), rel=0.07)
    assert np.nanmax(np.abs(read_bands(tmp_path / "scene/sar.tif")["HV"] - TRUE["HV"])) < 0.3
    for line, pixel in marks:
        point = frame.lonlat(line, pixel)
        assert miss_of_mark(tmp_path / "scene", point, TRUE["HH"]) < 0.2
        angle = round_point(tmp_path / "scene", *point, 0)[0][2]
        assert angle == pytest.approx(frame.incidence(pixel), abs=0.07)


def test_a_zip_a_manifest_and_a_measurement_all_name_the_product(tmp_path):
    product = FRAME.write(tmp_path, SIGMAS)
    zipped = shutil.make_archive(tmp_path / "my download", "zip", tmp_path, product.name)
    forms = [product, zipped, product / "manifest.safe", sorted(product.glob("measurement/*"))]
    for index, form in enumerate(forms):
        sicmix.prepare(form, tmp_path / str(index))
    assert len({(tmp_path / f"{index}/sar.tif").read_bytes() for index in range(4)}) == 1
    assert not [path for path in (tmp_path / "1").iterdir() if path.is_dir()]


def test_coarse_pixels_average_power_and_keep_what_falls_below_the_noise(tmp_path):
    speckle = np.random.default_rng(0).gamma(10, 0.1, FRAME.shape)

    def speckled(numbers):
        numbers[:] = np.round(numbers * np.sqrt(speckle))

    sigmas = {"HH": np.tile([0.1, 0.01], (300, 180)), "HV": 10**-2.9}
    product = FRAME.write(tmp_path, sigmas, edit=speckled)
    sicmix.prepare(product, tmp_path / "scene", PrepareSettings(pixel_size=640))
    stored = read_bands(tmp_path / "scene/sar.tif")
    near_range = stored["incidence"] < 27  # where the noise is five times the signal
    assert np.nanmedian(stored["HH"]) == pytest.approx(10 * np.log10(0.055), abs=0.1)
    assert np.median(stored["HV"][near_range]) == pytest.approx(-29, abs=0.3)


def test_border_noise_goes_and_calm_water_stays(tmp_path):
    random = np.random.default_rng(0)

    def rimmed(numbers):
        numbers[:] = np.round(numbers * np.sqrt(random.gamma(10, 0.1, FRAME.shape)))
        numbers[:, :40], numbers[:, -25:] = random.integers(0, 120, (300, 40)), 12
        numbers[:20] = 5

    frame = Frame(-45, 70)  # where the map's scale is 1
    product = frame.write(tmp_path, {"HH": 10**-3.2, "HV": 1e-4}, old=True, edit=rimmed)
    result = sicmix.prepare(product, tmp_path / "scene")
    assert result["pixels"]["sea"] == pytest.approx(280 * 295, rel=0.025)
    rim = [frame.lonlat(*at) for at in [(150, 37), (150, 338), (17, 180), (150, 180)]]
    statuses = [point["status"] for point in sicmix.inspect([tmp_path / "scene"], rim)]
    assert statuses == ["no data", "no data", "no data", "sea"]


def test_a_missing_polarisation_is_named(tmp_path, reporter):
    product = FRAME.write(tmp_path, SIGMAS)
    next(product.glob("measurement/*-hv-*")).unlink()
    result = sicmix.prepare(product, tmp_path / "scene", reporter=reporter)
    assert result["channels"] == ["HH", "incidence"]
    assert "no measurement of HV" in reporter.warnings[0]


@pytest.mark.parametrize(
    ("pattern", "share", "words"),
    [
        ("measurement/*-hv-*", 0, r"measurement.*-hv-.* is empty"),
        ("measurement/*-hh-*", 0.5, "hh.*(cut off|not a readable)"),
        ("annotation/*-hh-*", 0.5, "hh.*xml is damaged"),
        ("annotation/calibration/noise*-hv-*", 0.5, "noise.*hv.*xml is damaged"),
        ("annotation/calibration/calibration*-hv-*", None, "lacks the calibration XML of HV"),
    ],
)
def test_a_damaged_product_is_refused(tmp_path, pattern, share, words):
    product = FRAME.write(tmp_path, SIGMAS)
    (part,) = product.glob(pattern)
    part.unlink() if share is None else os.truncate(part, int(part.stat().st_size * share))
    with pytest.raises(sicmix.InputError, match=rf"BB15\.SAFE.*{words}"):
        sicmix.prepare(product, tmp_path / "scene")
    assert list(tmp_path.iterdir()) == [product]


def test_a_flipped_bit_in_a_zip_is_noticed(tmp_path):
    product, zipped = FRAME.write(tmp_path, SIGMAS), tmp_path / "product.zip"
    with zipfile.ZipFile(zipped, "w") as file:
        for part in sorted(product.rglob("*")):
            file.write(part, part.relative_to(tmp_path))
    content = bytearray(zipped.read_bytes())
    content[-50_000] ^= 64
    zipped.write_bytes(content)
    with pytest.raises(sicmix.InputError, match=r"product\.zip is cut off, damaged"):
        sicmix.prepare(zipped, tmp_path / "scene")
