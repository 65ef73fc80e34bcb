"""Builds a stand-in for Pyodide's distribution, so that browser tests need no internet.

    python .ci/local_pyodide.py FOLDER

The interpreter is Pyodide's own, from npm. Its packages are not on npm, so they come from PyPI, and
the two that have no WebAssembly wheel there are compiled. The result is FOLDER/pyodide.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from arcade_netsync._web import engine, pyodide

TOOLCHAIN = "emscripten=4.0.9", "python=3.14", "zlib"
WHEELS = (
    *("numpy==2.6.0rc1", "msgpack==1.2.4", "attrs==26.1.0"),
    *("typing_extensions==4.16.0", "pycparser==3.12", "six==1.17.0"),
)
CFFI, PILLOW = "cffi-2.0.0", "pillow-12.2.0"
# What libffi's header needs to know of WebAssembly. Pyodide exports the library itself, and zlib.
FFI_TARGET = """
typedef unsigned long ffi_arg;
typedef long ffi_sarg;
typedef enum { FFI_FIRST_ABI, FFI_DEFAULT_ABI = 2, FFI_LAST_ABI } ffi_abi;
#define FFI_CLOSURES 1
#define FFI_TRAMPOLINE_SIZE 4
#define FFI_EXTRA_CIF_FIELDS unsigned nfixedargs
"""


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def download(folder, *arguments):
    run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, *arguments)


def fetch_interpreter(home, result):
    archive = home / f"pyodide-{pyodide.VERSION}.tgz"
    if not archive.exists():
        run("npm", "pack", "--silent", f"pyodide@{pyodide.VERSION}", cwd=home)
    with tarfile.open(archive) as package:
        for name in pyodide.CORE_FILES:
            (result / name).write_bytes(package.extractfile(f"package/{name}").read())


def fetch_sources(folder):
    for name in (CFFI, PILLOW):
        if not (folder / f"{name}.tar.gz").exists():
            download(folder, "--no-binary", "cffi,pillow", name.replace("-", "=="))
        shutil.unpack_archive(folder / f"{name}.tar.gz", folder)


def write_headers(toolchain, folder):
    """The desktop's, with 32-bit sizes and none of its processor's features."""
    shutil.copytree(toolchain / "include/python3.14", folder, dirs_exist_ok=True)
    for name in ("zlib.h", "zconf.h", "ffi.h"):
        shutil.copy(toolchain / "include" / name, folder)
    (folder / "ffitarget.h").write_text(FFI_TARGET)
    text = (folder / "pyconfig.h").read_text()
    text = re.sub(r"((SIZE|ALIGN)OF_(LONG|SIZE_T|VOID_P|UINTPTR_T|PTHREAD_T)) 8", r"\1 4", text)
    text = re.sub(r"#define HAVE_(GCC_ASM_FOR|GCC_UINT128_T|STROPTS_H).*", "", text)
    (folder / "pyconfig.h").write_text(text)


def compile_extensions(home):
    toolchain, sources, headers = home / "emscripten", home / "sources", home / "headers"
    if not (toolchain / "bin/emcc").exists():
        run("micromamba", "create", "-qy", "-p", toolchain, "-c", "conda-forge", *TOOLCHAIN)
    fetch_sources(sources)
    write_headers(toolchain, headers)
    path = f"{toolchain / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def build(source, *arguments):
        # From -O2 on, emcc passes options that conda-forge's wasm-opt does not know.
        flags = "-O1", "-w", "-fPIC", "-sSIDE_MODULE=1", f"-I{headers}"
        run("emcc", *flags, *arguments, cwd=source, env={**os.environ, "PATH": path})

    cffi, pillow = sources / CFFI / "src", sources / PILLOW / "src"
    build(cffi, "-DFFI_BUILDING=1", "-DUSE__THREAD", "c/_cffi_backend.c", "-o", "_cffi_backend.so")
    bindings = "_imaging", "decode", "encode", "map", "display", "outline", "path"
    files = [*(f"{name}.c" for name in bindings), *pillow.glob("libImaging/*.c")]
    version = f'-DPILLOW_VERSION="{PILLOW.partition("-")[2]}"'
    build(pillow, "-DHAVE_LIBZ", version, *files, "-o", "PIL/_imaging.so")
    write_wheel(home / "wheels", CFFI, cffi, [cffi / "_cffi_backend.so", *cffi.glob("cffi/*")])
    write_wheel(home / "wheels", PILLOW, pillow, pillow.glob("PIL/*"))


def write_wheel(folder, name, root, files):
    path = folder / f"{name}-cp314-cp314-{pyodide.PLATFORM}.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for file in files:
            wheel.write(file, file.relative_to(root))
        wheel.write(root.parent / "PKG-INFO", f"{name}.dist-info/METADATA")


def list_packages(wheels, result):
    """Point Pyodide's list of packages at our wheels."""
    lock = json.loads((result / pyodide.LOCK_FILE).read_text())
    ours = {}
    for wheel in wheels.glob("*.whl"):
        name, version, *_ = wheel.name.split("-")
        if (name := name.replace("_", "-")) in lock["packages"]:
            digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
            changes = {"file_name": wheel.name, "version": version, "sha256": digest}
            ours[name] = lock["packages"][name] | changes
            shutil.copy(wheel, result)
    (result / pyodide.LOCK_FILE).write_text(json.dumps(lock | {"packages": ours}))


def main():
    home = Path(sys.argv[1]).resolve()
    result, wheels = home / "pyodide", home / "wheels"
    result.mkdir(parents=True, exist_ok=True)
    fetch_interpreter(home, result)
    download(wheels, "--pre", *pyodide.PIP_OPTIONS, *WHEELS)
    if not list(wheels.glob(f"{PILLOW}-*")):
        compile_extensions(home)
    list_packages(wheels, result)
    shutil.copy(engine.fetch_pymunk(wheels), result)


if __name__ == "__main__":
    main()
