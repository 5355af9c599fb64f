"""Fetches the programs that the tests share."""

from tests.support.broker import jars
from tests.support.programs import chromium, promtool, tool

if __name__ == "__main__":
    jars()
    chromium()
    tool("helm")
    promtool()
