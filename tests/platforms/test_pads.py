from tests.programs.running import started


def test_the_checks_of_pads(display):
    with started("-m", "pytest", "-q", "tests/platforms/pad_checks.py", env=display) as checks:
        assert checks.process.wait(120) == 0, checks.output
