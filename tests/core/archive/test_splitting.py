from collections import Counter
from datetime import datetime, timedelta

import pytest

from sicmix import InputError
from sicmix.archive.splitting import assign_splits
from sicmix.settings import SplitSettings


def record(day, longitude=0.0, hour=12, pair=("CIS", "NIC")):
    time = datetime(2025, 1, 1, hour) + timedelta(days=day)
    corners = [(0, 70), (2, 70), (2, 71), (0, 71)]
    return {
        "name": f"{day} {hour} {longitude}",
        "time": f"{time.isoformat()}Z",
        "outline": [[longitude + x, y] for x, y in corners],
        "sources": list(pair),
        "pairs": [list(pair)],
        "split": None,
    }


@pytest.fixture
def split(reporter):
    def run(records, **settings):
        assign_splits(records, SplitSettings(**settings), reporter)
        return [record["split"] for record in records]

    return run


def test_the_default_is_seeded_70_10_20_whatever_the_order(split):
    first = split([record(day) for day in range(100)])
    assert Counter(first) == {"train": 70, "val": 10, "test": 20}
    assert split([record(day) for day in reversed(range(100))])[::-1] == first
    assert split([record(day) for day in range(100)], seed=1) != first
    assert sorted(split([record(day) for day in range(3)])) == ["test", "train", "val"]


@pytest.mark.parametrize("seed", range(5))
def test_scenes_of_one_place_and_day_stay_together(split, seed):
    # A chain of overlaps, its last link past midnight; and one far off on the same day.
    places = [(0, 0, 3), (0, 1.5, 15), (0, 3, 23), (1, 3, 1), (0, 90, 12)]
    records = [record(10 * n + day, x, hour) for n in range(12) for day, x, hour in places]
    splits = split(records, seed=seed)
    assert all(len(set(splits[n : n + 4])) == 1 for n in range(0, 60, 5))
    assert splits[::5] != splits[4::5]


def test_scenes_added_one_by_one_move_no_other_and_keep_the_shares(split):
    records, before = [], []
    for day in range(50):
        records.append(record(day))
        after = split(records)
        assert after[:-1] == before
        before = after
    assert Counter(before) == {"train": 35, "val": 5, "test": 10}


def test_a_scene_that_bridges_two_splits_is_left_unused(split, reporter):
    records = [record(0, 0), record(0, 3)]
    assert sorted(split(records)) == ["train", "val"]
    assert split([*records, record(0, 1.5), record(5, 1.5)])[2:] == ["none", "test"]
    assert "--resplit" in reporter.warnings[0]


def test_by_date_the_latest_scenes_are_tested_on(split):
    records = [record(2 * day) for day in range(10)]
    assert split(records, split="date") == 7 * ["train"] + ["val"] + 2 * ["test"]
    assert split([*records, record(3), record(99)], split="date")[10:] == ["train", "test"]
    dates = {"split": "date", "split_dates": "2025-01-02,2025-01-04"}
    assert split([record(day) for day in range(4)], **dates) == ["train", "val", "val", "test"]
    assert split([record(day) for day in range(3)], split="date") == ["train", "val", "test"]


def test_by_pair_that_pair_is_never_trained_on(split):
    records = [record(d, pair=("DMI", "NIC") if d % 3 == 0 else ("CIS", "NIC")) for d in range(24)]
    splits = split(records, split="pair", test_pair="nic, dmi")
    assert [name == "test" for name in splits] == [day % 3 == 0 for day in range(24)]
    assert Counter(splits)["val"] == 2
    with pytest.raises(InputError, match="The pairs are: CIS,NIC; DMI,NIC"):
        split(records, split="pair", test_pair="NIC,NOAA")


@pytest.mark.parametrize(
    "settings",
    [
        {"shares": "70,30"},
        {"shares": "0,0,0"},
        {"split": "pair"},
        {"test_pair": "A,B"},
        {"split": "date", "split_dates": "03/04/2025"},
    ],
)
def test_unclear_settings_are_refused(settings):
    with pytest.raises(InputError, match="--"):
        SplitSettings(**settings)
