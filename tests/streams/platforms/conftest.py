import sys

import pytest


@pytest.fixture
def serve(cluster, request):
    """Takes a loopback service, and points the cluster's commands at it."""

    def add(service):
        request.addfinalizer(service.close)
        cluster.environment |= service.environment
        return service

    return add


@pytest.fixture
def start(cluster):
    """Starts the real command, which loads no model."""
    return lambda *arguments, **environment: cluster.start(
        *arguments, command=[sys.executable, "-m", "cutline"], **environment
    )
