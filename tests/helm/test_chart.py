import json
import subprocess

import pytest

from cutline.settings import Settings
from tests.helm.chart import CHART, EVERYTHING, container, environment, helm, one, render
from tests.support.cluster import ROOT
from tests.support.programs import tool


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["default", "everything"])
def test_the_chart_passes_lint(values):
    result = helm("lint", "--strict", CHART, values=values)
    assert result.returncode == 0, result.stdout


def test_a_gpu_worker_asks_for_its_gpu_and_will_not_fall_back_to_a_cpu():
    worker = one(render(EVERYTHING), "Deployment")
    pod = worker["spec"]["template"]["spec"]
    assert container(worker)["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert (pod["runtimeClassName"], pod["tolerations"][0]["key"]) == ("nvidia", "nvidia.com/gpu")
    assert environment(worker)["CUTLINE_DEVICE"] == "cuda"
    assert "/dev/shm" in [mount["mountPath"] for mount in container(worker)["volumeMounts"]]


def test_values_reach_the_container_as_they_were_written():
    documents = render(EVERYTHING)
    variables = environment(one(documents, "Deployment"))
    assert variables["CUTLINE_MAX_IMAGE_BYTES"] == "50000000"
    assert variables["CUTLINE_OWN_HOSTS"] == "a.example,b.example"
    assert (variables["HF_HUB_OFFLINE"], variables["CUTLINE_SASL_PASSWORD"]) == ("1", None)
    assert container(one(documents, "Job", "replay"))["args"][-1] == "$$(HOME): x"


def test_every_setting_can_be_set_and_no_other():
    values = {**EVERYTHING, "topics": {"names": {"osprey": "osprey", "dsa": "dsa"}}, "settings": {}}
    rendered = {
        name[8:].lower()
        for name in environment(one(render(values), "Deployment"))
        if "CUTLINE_" in name
    }
    schema = json.loads((CHART / "values.schema.json").read_text())
    free = set(schema["properties"]["settings"]["propertyNames"]["enum"])
    assert rendered | free | {"schema_registry_login", "archive"} == set(Settings.model_fields)
    assert rendered & free == {"log_format"}


def test_the_embedded_memory_outlives_its_pod_and_a_replay_runs_beside_it():
    documents = render({"replay": EVERYTHING["replay"]})
    claim = one(documents, "PersistentVolumeClaim")["metadata"]
    assert claim["annotations"] == {"helm.sh/resource-policy": "keep"}
    for workload in (one(documents, "Deployment"), one(documents, "Job", "replay")):
        pod = workload["spec"]["template"]["spec"]
        assert {"name": "memory", "persistentVolumeClaim": {"claimName": claim["name"]}} in pod[
            "volumes"
        ]
        assert {"name": "memory", "mountPath": "/memory"} in container(workload)["volumeMounts"]
        assert environment(workload)["CUTLINE_MEMORY"].startswith("/memory/")
        assert ("podAffinity" in pod["affinity"]) == (workload["kind"] == "Job")


def test_postgresql_comes_from_a_secret_and_is_let_through():
    documents = render(EVERYTHING)
    assert environment(one(documents, "Deployment"))["CUTLINE_MEMORY"] is None
    assert {"to": [], "ports": [{"port": 5432}]} in one(documents, "NetworkPolicy")["spec"][
        "egress"
    ]
    assert "PersistentVolumeClaim" not in {document["kind"] for document in documents}


def test_keda_watches_the_group_that_the_workers_use():
    documents = render({**EVERYTHING, "shadow": True})
    trigger = one(documents, "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert trigger["consumerGroup"] == Settings(shadow=True).group
    assert (trigger["tls"], trigger["sasl"], trigger["offsetResetPolicy"]) == (
        "enable",
        "oauthbearer",
        "earliest",
    )
    assert "replicas" not in one(documents, "Deployment")["spec"]
    parameters = {
        ref["parameter"]
        for ref in one(documents, "TriggerAuthentication")["spec"]["secretTargetRef"]
    }
    assert parameters == {
        "username",
        "password",
        "ca",
        "cert",
        "key",
        "oauthTokenEndpointUri",
        "scopes",
    }


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"kafka": {"brokers": []}}, "brokers"),
        ({"image": {"repository": "a", "tag": "latest"}}, "tag"),
        ({"replica": 2}, "replica"),
        ({"settings": {"batchsize": 2}}, "batchsize"),
        ({"settings": {"sasl_password": "x"}}, "sasl_password"),
        ({"replicas": 13}, "stand idle"),
        ({"autoscaling": {"enabled": True, "maxReplicas": 13}}, "stand idle"),
        ({"replicas": 2}, "serves one worker"),
        ({"autoscaling": {"enabled": True}}, "serves one worker"),
        ({"memory": {"store": "postgresql"}}, "memory.secret"),
        ({"drainSeconds": 55}, "drain is cut short"),
        ({"topics": {"names": {"alerts": "posts"}}}, "name of its own"),
        ({"kafka": {"sasl": {"mechanism": "PLAIN", "secret": "s"}}}, "in the clear"),
        ({"kafka": {"tls": {"caSecret": "ca"}}}, "no effect"),
        ({"modelCache": {"offline": True}}, "existingClaim"),
        ({"replay": {"enabled": True}}, "go with the pod"),
        ({"settings": {"photo_store": "/tmp/photos"}}, "go with the pod"),
    ],
)
def test_values_that_would_be_silently_wrong_are_refused(values, said):
    result = helm("template", CHART, values=values)
    assert result.returncode != 0
    assert said in result.stderr


def test_the_compose_file_is_valid_and_its_settings_exist():
    command = [
        tool("docker-compose"),
        "--file",
        ROOT / "compose.yaml",
        "config",
        "--format",
        "json",
    ]
    services = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[
        "services"
    ]
    worker = Settings(
        **{name[8:].lower(): value for name, value in services["worker"]["environment"].items()}
    )
    assert (
        f"://{worker.brokers[0]}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    )
