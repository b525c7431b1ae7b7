"""What Sentinel-1 and AMSR2 would see. The constants are plausible, not fitted to data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sicmix.formats.scene import AMSR2_CHANNELS
from sicmix.sensors.sar import to_decibels
from sicmix.simulation.fields import Fields
from sicmix.simulation.truth import Truth

_LOOKS = 12
_NOISE_FLOOR = 10 ** (-28 / 10)

# Kelvin over calm water, first-year ice, old ice and land; the rise with each m/s of wind and
# with a thick cloud; and the footprint in km.
_RADIOMETER = {
    "18.7H": (110, 235, 205, 245, 1.2, 14, 18),
    "18.7V": (186, 252, 226, 255, 0.4, 7, 18),
    "36.5H": (142, 232, 180, 240, 1.5, 28, 9),
    "36.5V": (210, 246, 196, 250, 0.4, 13, 9),
}


@dataclass(frozen=True)
class Conditions:
    """What changes the signal without changing the concentration."""

    wind: np.ndarray  # m/s
    old_ice: np.ndarray  # from 0, smooth and young, to 1, rough and old

    @classmethod
    def draw(cls, fields: Fields) -> Conditions:
        wind = fields.random.uniform(4, 13) + 2.5 * fields.noise(50) + 0.7 * fields.noise(6)
        age = fields.random.uniform(0.2, 0.7) + 0.2 * fields.noise(35) + 0.3 * fields.cells(1.5)
        return cls(np.clip(wind, 1.5, 22), np.clip(age - 0.15, 0, 1))


def sar_image(fields: Fields, truth: Truth, conditions: Conditions) -> dict[str, np.ndarray]:
    """HH and HV in dB, and incidence, with no data beyond the edge of the swath."""
    random, wind, old = fields.random, conditions.wind, conditions.old_ice
    across = fields.ramp(random.uniform(-0.5, 0.5) + np.pi * random.integers(2))
    span = min(0.07 * fields.side_km, 19)  # an EW swath has 27° in 400 km
    incidence = random.uniform(19 + 0.7 * span, 46 - 0.7 * span) + span * across / fields.side_km
    tilt = incidence - 34.5
    rock = 2 * fields.noise(1.5)
    surfaces = {  # water, ice, land. Wind lifts the water's HH to the ice's and beyond.
        "HH": (-18 + 15 * np.log10(wind / 8) - 0.65 * tilt, -18 + 8 * old - 0.2 * tilt, -9 + rock),
        "HV": (-36 + 0.55 * wind - 0.08 * tilt, -27 + 9 * old - 0.03 * tilt, -17 + rock),
    }
    image = {}
    for name, levels in surfaces.items():
        water, ice, land = (10 ** (level / 10) for level in levels)
        power = np.where(truth.land, land, truth.ice * ice + (1 - truth.ice) * water)
        speckle = random.gamma(_LOOKS, 1 / _LOOKS, fields.shape)
        # Noise removal takes out the floor's mean, but not its speckle.
        image[name] = to_decibels((power + _NOISE_FLOOR) * speckle - 0.85 * _NOISE_FLOOR)
    image["incidence"] = incidence
    unseen = (across > fields.side_km * random.uniform(0.45, 0.6)) | np.isnan(truth.concentration)
    return {name: np.where(unseen, np.nan, values) for name, values in image.items()}


def brightness(fields: Fields, truth: Truth, conditions: Conditions) -> dict[str, np.ndarray]:
    """Kelvin in each AMSR2 channel, blurred to its footprint."""
    cloud = np.clip(0.3 + 0.4 * fields.noise(60), 0, 1.5)
    ice = np.nan_to_num(truth.ice, nan=float(np.nanmean(truth.ice)))
    channels = {}
    for name in AMSR2_CHANNELS:
        calm, young, old, land, by_wind, by_cloud, footprint = _RADIOMETER[name]
        water = calm + by_wind * conditions.wind + by_cloud * cloud
        sea = ice * (young + (old - young) * conditions.old_ice) + (1 - ice) * water
        seen = fields.blur(np.where(truth.land, land, sea), footprint / 2.355)
        channels[name] = seen + 0.6 * fields.noise(footprint)
    return channels
