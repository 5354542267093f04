import os

import pytest

from issuetracker.cores import usable_cores

V1 = "4:cpu,cpuacct:/docker/abc\n3:cpuset:/\n0::/\n"
PERIOD = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    "groups, files, expected",
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "1600000 100000\n"}, 8),
        ("0::/a.slice/b\n", {"a.slice/b/cpu.max": "max 100000\n", "a.slice/cpu.max": "250000 100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "300000\n", **PERIOD}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", **PERIOD}, 8),
        ("", {}, 8),
    ],
)
def test_the_tightest_of_the_affinity_and_the_quotas_counts(tmp_path, monkeypatch, groups, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    tree = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == expected
