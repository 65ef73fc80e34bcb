from tests.programs.running import started


def test_the_checks_that_need_a_window(display):
    with started("-m", "pytest", "-q", "tests/programs/window_checks.py", env=display) as checks:
        assert checks.process.wait(120) == 0, checks.output
