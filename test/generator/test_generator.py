"""A quick slice of campaign.py."""

from generator.campaign import check


def test_cpu_agrees_with_interp_on_random_programs(tmp_path):
    assert check(range(200), tmp_path, shrink=1) == {"agree": 200}
