"""The codecs that csv_fdw reads, each as a function from bytes to one member."""

import bz2
import gzip
import shutil
import subprocess

import pytest


def zstd(content):
    if not shutil.which("zstd"):
        pytest.skip("needs the zstd program")
    command = ["zstd", "--check", "--stdout"]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


CODECS = {"gzip": gzip.compress, "zstd": zstd, "bzip2": bz2.compress}
