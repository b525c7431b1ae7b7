"""Sentinel-1 products written from the format's description, not with the code under test."""

from xml.etree import ElementTree

import numpy as np
import rasterio
from pyproj import Geod, Transformer
from scipy.interpolate import CubicHermiteSpline
from scipy.optimize import brentq

STEM = "s1c-ew-grd-{}-20251130t014342-20251130t014446-046117-058549-00{}"
NAME = "S1C_EW_GRDM_1SDH_20251130T014342_20251130T014446_046117_058549_BB15"


def numbers(element, name):
    return np.array(element.findtext(name).split(), float)


def table_at(vectors, name, lines, pixels):
    rows = [np.interp(pixels, numbers(v, "pixel"), numbers(v, name)) for v in vectors]
    known = [float(vector.findtext("line")) for vector in vectors]
    return np.array([np.interp(lines, known, column) for column in np.transpose(rows)]).T


def measure(calibration, noise, sigma, lines, pixels):
    """The digital numbers of a patch whose true σ⁰ is `sigma`."""
    gain = table_at(calibration.findall(".//calibrationVector"), "sigmaNought", lines, pixels)
    kind = "noise" if noise.findall(".//noiseVector") else "noiseRange"
    floor = table_at(noise.findall(f".//{kind}Vector"), f"{kind}Lut", lines, pixels)
    for block in noise.findall(".//noiseAzimuthVector"):
        down, across = (
            (at >= int(block.findtext(f"first{axis}"))) & (at <= int(block.findtext(f"last{axis}")))
            for at, axis in ((lines, "AzimuthLine"), (pixels, "RangeSample"))
        )
        factor = np.interp(lines[down], numbers(block, "line"), numbers(block, "noiseAzimuthLut"))
        floor[np.ix_(down, across)] *= factor[:, None]
    return np.round(np.sqrt(np.maximum(sigma * gain**2 + floor, 1))).astype(np.uint16)


def open_measurement(path, shape, **options):
    path.parent.mkdir(exist_ok=True)
    return rasterio.open(path, "w", "GTiff", shape[1], shape[0], 1, dtype="uint16", **options)


def range_doppler(annotation):
    """Line and pixel of a point at sea level, from the orbit alone. No tie point is used."""
    start = np.datetime64(annotation.findtext(".//productFirstLineUtcTime"))

    def seconds(element, name):
        return (np.datetime64(element.findtext(name)) - start) / np.timedelta64(1, "s")

    states = annotation.findall(".//orbitList/orbit")
    position, velocity = (
        [[float(state.findtext(f"{name}/{axis}")) for axis in "xyz"] for state in states]
        for name in ("position", "velocity")
    )
    orbit = CubicHermiteSpline([seconds(state, "time") for state in states], position, velocity)
    conversions = annotation.findall(".//coordinateConversionList/coordinateConversion")
    times = [seconds(conversion, "azimuthTime") for conversion in conversions]
    polynomials = [
        (float(conversion.findtext("sr0")), numbers(conversion, "srgrCoefficients")[::-1])
        for conversion in conversions
    ]
    interval = float(annotation.findtext(".//imageInformation/azimuthTimeInterval"))
    to_earth = Transformer.from_crs(4979, 4978, always_xy=True).transform

    def locate(longitude, latitude):
        point = np.array(to_earth(longitude, latitude, 0))
        time = brentq(lambda t: (point - orbit(t)) @ orbit(t, 1), -20, 90)
        slant = np.linalg.norm(point - orbit(time))
        ground = [np.polyval(terms, slant - nearest) for nearest, terms in polynomials]
        return time / interval, np.interp(time, times, ground) / 40

    return locate


class Frame:
    """A small, right-looking frame anywhere on Earth, laid out by geodesics."""

    def __init__(self, longitude, latitude, heading=200.0, shape=(300, 360), spacing=40.0):
        self.centre, self.heading = (longitude, latitude), heading
        self.shape, self.spacing = shape, spacing

    def lonlat(self, line, pixel):
        along, across = (
            (np.asarray(at, float) - side / 2) * self.spacing
            for at, side in zip(np.broadcast_arrays(line, pixel), self.shape)
        )
        geod, ones = Geod(ellps="WGS84"), np.ones_like(along)
        *nadir, back = geod.fwd(*(value * ones for value in (*self.centre, self.heading)), along)
        return geod.fwd(*nadir, back - 90, across)[:2]

    def incidence(self, pixel):
        return 20 + 25 * pixel / self.shape[1]

    def annotation(self, hill=0.0, denoised=False):
        """With a hill, the middle tie points stand on it, and lie farther out than they seem."""
        points = []
        for line in np.linspace(0, self.shape[0] - 1, 11).round():
            for index, pixel in enumerate(np.linspace(0, self.shape[1] - 1, 11).round()):
                height = hill if 3 < index < 7 else 0
                true = pixel
                for _ in range(9):
                    true = pixel + height / np.tan(np.radians(self.incidence(true))) / self.spacing
                longitude, latitude = self.lonlat(line, true)
                place = {"line": line, "pixel": pixel, "latitude": latitude, "longitude": longitude}
                angles = {"incidenceAngle": self.incidence(true), "elevationAngle": 17}
                points.append(tag("geolocationGridPoint", **place, height=height, **angles))
        size = {"numberOfLines": self.shape[0], "numberOfSamples": self.shape[1]}
        return tag(
            "product",
            tag("adsHeader", missionId="S1C", productType="GRD", mode="EW", startTime=START),
            tag(
                "imageAnnotation",
                tag("imageInformation", rangePixelSpacing=self.spacing, **size),
                tag("processingInformation", thermalNoiseCorrectionPerformed=str(denoised).lower()),
            ),
            tag("geolocationGrid", tag("geolocationGridPointList", *points)),
        )

    def tables(self, old):
        """Noise that steps at a seam, stops short of the last line, and leaves a block out."""
        (lines, pixels), seam = self.shape, self.shape[1] // 3
        calibration = [
            tag("calibrationVector", line=line, pixel=[0, pixels], sigmaNought=[1900 + line, 1300])
            for line in (-20, lines + 40)
        ]
        kind = "noise" if old else "noiseRange"
        levels = {f"{kind}Lut": [30000, 18000, 5000, 1500]}
        vectors = [
            tag(f"{kind}Vector", line=line, pixel=[0, seam, seam + 1, pixels - line % 7], **levels)
            for line in (0, lines // 2)
        ]
        limits = {"firstAzimuthLine": 40, "lastAzimuthLine": lines - 1}
        blocks = [
            tag(
                "noiseAzimuthVector",
                **limits | {"firstRangeSample": first, "lastRangeSample": last},
                line=at,
                noiseAzimuthLut=factors,
            )
            for first, last, at, factors in (
                (0, seam, [40, 150, lines], [1.3, 1, 1.25]),
                (seam + 1, 2 * seam, [100], [1.2]),
            )
        ]
        azimuth = [] if old else [tag("noiseAzimuthVectorList", *blocks)]
        return (
            tag("calibration", tag("calibrationVectorList", *calibration)),
            tag("noise", tag(f"{kind}VectorList", *vectors), *azimuth),
        )

    def write(self, folder, sigmas, layout="safe", old=False, edit=None, **annotated):
        """`sigmas` holds each polarisation's true σ⁰. `edit` may change the digital numbers."""
        suffix = {"safe": ".SAFE", "cog": "_COG.SAFE", "aws": ""}[layout]
        product = folder / f"{NAME}{suffix}"
        (product / "annotation/calibration").mkdir(parents=True)
        version = "002.84" if old else "003.90"
        (product / "manifest.safe").write_text(f'<a name="Sentinel-1 IPF" version="{version}"/>')
        calibration, noise = self.tables(old)
        for index, (polarisation, sigma) in enumerate(sigmas.items(), 1):
            stem = STEM.format(polarisation.lower(), index) + "-cog" * (layout == "cog")
            stem = f"ew-{polarisation.lower()}" if layout == "aws" else stem
            for prefix, content in (
                ("", self.annotation(**annotated)),
                ("calibration/calibration-", calibration),
                ("calibration/noise-", noise),
            ):
                (product / f"annotation/{prefix}{stem}.xml").write_text(content)
            added = "<noise><noiseVector><line>0</line><pixel>0</pixel><noiseLut>0</noiseLut>"
            added = added + "</noiseVector></noise>" if annotated.get("denoised") else noise
            trees = map(ElementTree.fromstring, (calibration, added))
            values = measure(*trees, sigma, *map(np.arange, self.shape))
            if edit:
                edit(values)
            cog = {"tiled": True, "compress": "zstd", "nodata": 0} if layout == "cog" else {}
            with open_measurement(product / f"measurement/{stem}.tiff", self.shape, **cog) as file:
                file.write(values, 1)
        return product


START = "2025-11-30T01:43:42.546629"


def tag(name, *children, **values):
    texts = (f"<{key}>{' '.join(map(str, np.ravel(v)))}</{key}>" for key, v in values.items())
    return f"<{name}>{''.join(texts)}{''.join(children)}</{name}>"
