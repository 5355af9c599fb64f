"""Programs that the tests need, from the PATH or else from conda-forge."""

import asyncio
import shutil

from cutline_models.downloads import default_cache

TOOLS = default_cache() / "tools"


def conda_environment(name, *packages):
    """A folder with these packages installed, made on first use."""
    from rattler import VirtualPackage, install, solve

    async def create():
        records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, show_progress=False)

    prefix = TOOLS / name
    if not (prefix / "complete").exists():
        asyncio.run(create())
        (prefix / "complete").touch()
    return prefix


def program(name, *packages):
    return shutil.which(name) or str(conda_environment(name, *packages) / "bin" / name)
