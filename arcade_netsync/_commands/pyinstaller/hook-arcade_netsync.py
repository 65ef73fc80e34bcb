"""What a frozen game needs beside the modules that it imports."""

from PyInstaller.utils.hooks import collect_data_files, copy_metadata

# A client and its server compare these versions. Frozen without them, Arcade says that it is 0.0.0.
datas = copy_metadata("arcade") + copy_metadata("pymunk")
# The art behind ":resources:", which most first games use and Arcade's own hook leaves out.
datas += collect_data_files("arcade", subdir="resources/assets")
