"""Rendering the chart, and running what it renders."""

import json
import subprocess

import yaml

from tests.support.cluster import ROOT
from tests.support.programs import tool

CHART = ROOT / "helm/cutline"
BASE = {"image": {"repository": "registry.example/cutline"}, "kafka": {"brokers": ["kafka:9092"]}}
EVERYTHING = {
    "kafka": {
        "brokers": ["a.kafka:9093", "b.kafka:9094"],
        "tls": {"enabled": True, "caSecret": "ca", "clientSecret": "client"},
        "sasl": {
            "mechanism": "OAUTHBEARER",
            "secret": "login",
            "tokenUrl": "https://id.example/t",
            "scope": "a b",
            "extensions": ["logicalCluster=lkc-1", "identityPoolId=pool-1"],
        },
    },
    "gpu": {"runtimeClassName": "nvidia"},
    "modelCache": {"existingClaim": "models", "offline": True},
    "memory": {"store": "postgresql", "secret": "memory"},
    "autoscaling": {"enabled": True},
    "monitoring": {
        "serviceMonitor": True,
        "alertRules": True,
        "dashboard": True,
        "labels": {"release": "prometheus"},
    },
    "replay": {"enabled": True, "existingClaim": "audits", "args": ["--post-id", "$(HOME): x"]},
    "settings": {
        "own_hosts": ["a.example", "b.example"],
        "max_image_bytes": 50_000_000,
        "photo_store": "s3://photos",
    },
    "envFromSecrets": ["aws"],
}
SERVICES = {
    "desk": {
        "enabled": True,
        "userHeader": "X-Forwarded-Email",
        "proxyFrom": [{"podSelector": {"matchLabels": {"app": "login"}}}],
    },
    "follow": {"platforms": ["jetstream", "mastodon"], "secret": "follow"},
    "forward": {"destinations": ["slack", "ozone"], "secret": "forward"},
    "sources": {"enabled": True, "list": ["https://a.example/feed?key=${KEY}"], "secret": "feeds"},
    "lookups": {"secret": "lookups"},
    "settings": {"jetstream_url": "wss://a.example/subscribe", "mastodon_url": "https://b.example"},
}


def helm(*arguments, values=None, **options):
    chosen = {**BASE, **(values or {})}
    chosen["kafka"] = {**BASE["kafka"], **chosen["kafka"]}
    flags = [] if arguments[0] == "uninstall" else ["--values", "-"]
    command = [tool("helm"), *map(str, arguments), *flags]
    return subprocess.run(
        command, input=json.dumps(chosen), capture_output=True, text=True, **options
    )


def render(values=None, *flags):
    result = helm("template", "cutline", CHART, *flags, values=values)
    assert result.returncode == 0, result.stderr
    return [document for document in yaml.safe_load_all(result.stdout) if document]


def one(documents, kind, name=""):
    (found,) = (d for d in documents if d["kind"] == kind and name in d["metadata"]["name"])
    return found


def deployments(documents):
    """By component."""
    return {
        each["spec"]["selector"]["matchLabels"]["app.kubernetes.io/component"]: each
        for each in documents
        if each["kind"] == "Deployment"
    }


def container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def environment(workload):
    return {entry["name"]: entry.get("value") for entry in container(workload)["env"]}
