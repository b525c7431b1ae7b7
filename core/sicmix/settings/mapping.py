"""Settings for mapping one image in one step."""

from __future__ import annotations

from dataclasses import dataclass

from sicmix.settings.base import device_setting, number, setting
from sicmix.settings.products import code_list_setting, min_area_setting
from sicmix.settings.reading import GridSettings, ReadSettings


@dataclass(frozen=True)
class MapSettings(GridSettings, ReadSettings):
    """How `sicmix.map` reads its files, and draws its draft chart."""

    pixel_size: float | None = number(
        float,
        None,
        (1, 100_000),
        "Pixel size of the image in metres",
        "Of the SAR that is kept with the map. By default it follows from the model.",
        advanced=True,
    )
    code_list: str = code_list_setting()
    min_area: float = min_area_setting()
    no_coastline: bool = setting(
        bool,
        False,
        "Do without the built-in coastline",
        "For a lake, which that counts as land. Land then comes from the charts alone.",
        advanced=True,
    )
    device: str = device_setting()
