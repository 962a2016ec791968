"""Starts the MPI unit tests, and a program whose ranks fail."""

import pytest


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 7, 8])
def test_unit_tests(sdlc, ranks):
    done = sdlc.mpirun(ranks, sdlc.build / "bin" / "network-test", "--gtest_brief=1")
    assert done.returncode == 0, done.stdout[:5000] + done.stderr
    assert done.stdout.count("[  PASSED  ]") == ranks


def test_ranks_that_fail_alone_end_the_job_with_one_message(sdlc):
    done = sdlc.mpirun(4, sdlc.build / "bin" / "network-test", "end-job", 0b1010)
    assert done.returncode == 1
    assert done.stdout in ("rank 1 failed\n", "rank 3 failed\n")


def test_ranks_that_all_fail_report_once(sdlc):
    done = sdlc.mpirun(3, sdlc.build / "bin" / "network-test", "end-job", 0b111)
    # 3 is the test's own status, and 1 that of an abort, which is right if a rank was slow to fail.
    assert done.returncode in (3, 1)
    assert done.stdout.count("failed") == 1
