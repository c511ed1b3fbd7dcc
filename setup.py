"""Builds the C++ core and ships the hook for fairseq. All metadata is in pyproject.toml."""

from glob import glob
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithHook(build_py):
    """fairseq has no plugin discovery, but it imports every module in its `tasks` folder."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            tasks = Path(self.build_lib, "fairseq", "tasks")
            self.mkpath(str(tasks))
            self.copy_file("fairseq_hook/fairseq_detg_plugin.py", str(tasks))


ParallelCompile("MAX_JOBS").install()
core = Pybind11Extension(
    "fairseq_detg._core",
    sorted(glob("csrc/*/*.cc")),
    depends=sorted(glob("csrc/*/*.h")),
    include_dirs=["csrc"],
    cxx_std=17,
    extra_compile_args=["-O3", "-ffp-contract=fast"],
)
setup(ext_modules=[core], cmdclass={"build_py": BuildWithHook})
