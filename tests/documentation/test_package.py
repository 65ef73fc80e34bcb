"""The package as a user gets it."""

import inspect
import os
import re
import shutil
import subprocess
import sys

import pytest

import arcade_netsync as net
from tests.programs.running import ROOT

SURFACE = ROOT / "tests" / "documentation" / "surface.txt"


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in ("arcade_netsync", "demo", "tests"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    done = python("-m", "pip", "install", *offline, "--target", target, source)
    assert done.returncode == 0, done.stderr
    return target


def test_the_wheel_holds_every_module_and_no_stray_package(installed):
    names = {path.name for path in installed.iterdir() if path.suffix != ".dist-info"}
    assert names - {"bin", "Scripts"} == {"arcade_netsync", "arcade_netsync_demo"}
    for folder, name in (("arcade_netsync", "arcade_netsync"), ("demo", "arcade_netsync_demo")):
        ours, theirs = (
            {file.relative_to(root) for file in root.rglob("*.py")}
            for root in (ROOT / folder, installed / name)
        )
        assert ours == theirs


def test_the_tutorial_and_hello_pass_mypy_against_the_installed_package(installed, tmp_path):
    for file in (ROOT / "docs" / "hello.py", *(ROOT / "docs" / "tutorial").glob("*.py")):
        shutil.copy(file, tmp_path)
    (tmp_path / "typo.py").write_text(
        "import arcade_netsync as net\nnet.NetworkManager.serve(net.World, tickrate=30)\n"
    )
    done = python("-m", "mypy", ".", cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(installed)})
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1, done.stdout
    assert errors[0].startswith('typo.py:2: error: Unexpected keyword argument "tickrate"')


def test_importing_the_library_does_not_import_arcade():
    code = "import sys, arcade_netsync; print({'arcade', 'pyglet'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_the_demo_uses_only_the_public_api():
    for file in (ROOT / "demo").glob("*.py"):
        assert not re.findall(r"(?<!self)\._(?!_)\w+|from arcade_netsync", file.read_text()), file


def parameters(function):
    plain = [
        each.replace(annotation=inspect.Parameter.empty)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(plain))


def surface():
    made_by_the_library = (
        "Correction FoundGame Hit LocalPlayer NetworkManager Past Peer Playback Recipe Stats "
        "Timer WorldNet"
    )
    public = {name: getattr(net, name) for name in net.__all__ if name != "testing"}
    for name, thing in {**public, "testing.Match": net.testing.Match}.items():
        built = (
            inspect.isfunction(vars(thing).get("__init__"))
            and name not in made_by_the_library.split()
        )
        yield name + parameters(thing) if built or inspect.isfunction(thing) else name
        members = {*vars(thing), *getattr(thing, "__annotations__", ())}
        for member in sorted(members) if inspect.isclass(thing) else ():
            if not member.startswith("_"):
                value = getattr(thing, member, None)
                called = inspect.isfunction(value) or inspect.ismethod(value)
                yield f"{name}.{member}{parameters(value) if called else ''}"


def test_the_public_surface_is_what_was_promised():
    """Lines may be added to the file. One that goes or changes can break a user's program."""
    assert list(surface()) == SURFACE.read_text().splitlines()


@pytest.mark.parametrize(("module", "flag"), [("load", "--bots"), ("relay_command", "--max-rooms")])
def test_the_scripts_that_an_earlier_editable_install_made_still_start(module, flag):
    script = python("-c", f"from arcade_netsync._app.{module} import main; main()", "--help")
    assert script.returncode == 0, script.stderr
    assert flag in script.stdout
