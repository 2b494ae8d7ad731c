import pytest

from noria.cli import workers


@pytest.mark.parametrize(("cores", "expected"), [(1, 0), (2, 0), (3, 2), (16, 15), (1000, 256)])
def test_auto_leaves_a_core_to_the_writer(cores, expected, monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: cores)
    assert workers.worker_count("auto") == expected


def test_a_containers_quota_limits_the_cores(tmp_path):
    (file := tmp_path / "cpu.max").write_text("50000 100000\n")
    assert workers.usable_cores(file) == 1
    file.write_text("max 100000\n")
    assert workers.usable_cores(file) == workers.usable_cores(tmp_path / "absent")
