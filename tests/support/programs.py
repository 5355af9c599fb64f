"""Programs that the tests need, from the PATH or else from conda-forge."""

import asyncio
import os
import shutil
import subprocess
import sys

from cutline_models.runtime.downloads import default_cache

TOOLS = default_cache() / "tools"


def conda_environment(name, *packages, parent=TOOLS):
    """A folder with these packages installed, made on first use."""
    from rattler import VirtualPackage, install, solve

    async def create():
        records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, show_progress=False)

    prefix = parent / name
    if not (prefix / "complete").exists():
        asyncio.run(create())
        (prefix / "complete").touch()
    return prefix


def program(name, *packages):
    return shutil.which(name) or str(conda_environment(name, *packages) / "bin" / name)


def chromium():
    """The system's browser. Where there is none, root gets Debian's and others Playwright's."""
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if found := shutil.which(name):
            return found
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(
            ["apt-get", "install", "-qqy", "--no-install-recommends", "chromium"], check=True
        )
        return shutil.which("chromium")
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return None


def tool(name):
    """One of the programs that test the deployment, always conda-forge's."""
    packages = [
        "kubernetes-helm",
        "kubernetes-server",
        "kubernetes-client",
        "etcd",
        "prometheus",
        "docker-compose",
    ]
    return str(conda_environment("deployment", *packages) / "bin" / name)


def promtool():
    """conda-forge's Prometheus lacks it. Debian's is only unpacked, so no service starts."""
    folder = TOOLS / "debian-prometheus"
    unpacked = folder / "usr/bin/promtool"
    if not (shutil.which("promtool") or unpacked.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        if os.geteuid() == 0:
            subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "download", "-qq", "prometheus"], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", *folder.glob("*.deb"), folder], check=True)
    return shutil.which("promtool") or str(unpacked)
