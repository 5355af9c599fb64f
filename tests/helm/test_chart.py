import json
import subprocess

import pytest
from click.testing import CliRunner

from cutline.cli import main
from cutline.settings import Settings
from tests.helm.chart import (
    CHART,
    EVERYTHING,
    SERVICES,
    container,
    deployments,
    environment,
    helm,
    one,
    render,
)
from tests.support.cluster import ROOT
from tests.support.programs import tool

NOT_FOR_A_SERVICE = {"archive", "moderator", "source_name"}


@pytest.mark.parametrize("values", [{}, EVERYTHING | SERVICES], ids=["default", "everything"])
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
    topics = {"names": {"osprey": "osprey", "dsa": "dsa"}}
    values = {**EVERYTHING, "topics": topics, "desk": SERVICES["desk"], "settings": {}}
    rendered = {"aws_region"} | {
        name[8:].lower()
        for name in environment(deployments(render(values))["desk"])
        if "CUTLINE_" in name
    }
    fields = Settings.model_fields
    secrets = {name for name, field in fields.items() if "SecretStr" in str(field.annotation)}
    schema = json.loads((CHART / "values.schema.json").read_text())
    free = set(schema["properties"]["settings"]["propertyNames"]["enum"])
    assert rendered | free | secrets | NOT_FOR_A_SERVICE == set(fields)
    assert (rendered | secrets) & free == {"log_format"}


def test_each_service_gets_its_own_secret_and_no_gpu():
    documents = render(EVERYTHING | SERVICES)
    found = deployments(documents)
    assert {
        name: (container(each)["args"], container(each)["envFrom"][-1]["secretRef"]["name"])
        for name, each in found.items()
    } == {
        "worker": (["worker"], "lookups"),
        "desk": (["desk"], "aws"),
        "follow-jetstream": (["follow", "jetstream"], "follow"),
        "follow-mastodon": (["follow", "mastodon"], "follow"),
        "forward": (["forward", "slack", "ozone"], "forward"),
        "sources": (["memory", "follow", "/sources/list.txt"], "feeds"),
    }
    for name, each in found.items():
        assert ("nvidia" in json.dumps(each)) == (name == "worker")
        assert ("CUTLINE_MEMORY" in environment(each)) == (name in ("worker", "desk", "sources"))
        assert name == "worker" or each["spec"]["strategy"] == {"type": "Recreate"}
        assert container(each)["startupProbe"]["httpGet"]["path"] == "/alive"
    assert environment(found["sources"])["CUTLINE_DEVICE"] == "cpu"
    assert one(documents, "ConfigMap", "sources")["data"]["list.txt"].endswith("${KEY}")
    assert "forward" not in deployments(render({**SERVICES, "shadow": True}))


def test_only_the_login_proxy_reaches_the_desk():
    documents = render(SERVICES)
    desk = deployments(documents)["desk"]
    assert environment(desk)["CUTLINE_DESK_USER_HEADER"] == "X-Forwarded-Email"
    (port,) = (each["containerPort"] for each in container(desk)["ports"])
    assert environment(desk)["CUTLINE_LISTEN"] == f":{port}"
    rules = one(documents, "NetworkPolicy")["spec"]["ingress"]
    peers = [rule["from"] for rule in rules if {"port": port} in rule["ports"]]
    assert peers == [SERVICES["desk"]["proxyFrom"]]


def test_the_pods_that_mount_the_embedded_memory_stay_on_one_node():
    pods = {n: each["spec"]["template"] for n, each in deployments(render(SERVICES)).items()}
    joins = {}
    for name, pod in pods.items():
        if "memory" in [volume["name"] for volume in pod["spec"]["volumes"]]:
            ((term,),) = pod["spec"]["affinity"]["podAffinity"].values()
            wanted = term["labelSelector"]["matchLabels"].items()
            joins[name] = {n for n, p in pods.items() if wanted <= p["metadata"]["labels"].items()}
            assert pod["spec"]["tolerations"][0]["key"] == "nvidia.com/gpu"
    # A pod that matches its own term may start anywhere, so the worker chooses the node.
    assert joins == {"worker": set(joins), "desk": {"worker"}, "sources": {"worker"}}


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
        "oauthExtensions",
    }


def test_msk_needs_only_a_region_for_the_workers_and_for_keda():
    sasl = {"mechanism": "AWS_MSK_IAM", "awsRegion": "eu-west-1"}
    documents = render({**EVERYTHING, "kafka": {"tls": {"enabled": True}, "sasl": sasl}})
    variables = environment(one(documents, "Deployment"))
    given = {n[8:].lower(): v for n, v in variables.items() if n.startswith("CUTLINE_") and v}
    assert Settings(**given).aws_region == "eu-west-1"
    trigger = one(documents, "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert (trigger["saslTokenProvider"], trigger["awsRegion"]) == ("aws_msk_iam", "eu-west-1")
    assert one(documents, "TriggerAuthentication")["spec"] == {"podIdentity": {"provider": "aws"}}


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
        ({"settings": {"slack_url": "https://a.example"}}, "slack_url"),
        ({"desk": {"enabled": True}}, "desk.userHeader"),
        ({"desk": {"enabled": True, "userHeader": "X"}}, "desk.proxyFrom"),
        ({"desk": SERVICES["desk"], "networkPolicy": {"enabled": False}}, "pose as a moderator"),
        ({"desk": {"port": 9464}}, "must differ"),
        ({"follow": {"platforms": ["jetstream"]}}, "jetstream_url"),
        ({"forward": {"destinations": ["slack"]}}, "forward.secret"),
        ({"sources": {"enabled": True}, "memory": {"store": "none"}}, "memory to fill"),
        ({"replay": {"enabled": True}}, "go with the pod"),
        ({"settings": {"photo_store": "/tmp/photos"}}, "go with the pod"),
    ],
)
def test_values_that_would_be_silently_wrong_are_refused(values, said):
    result = helm("template", CHART, values=values)
    assert result.returncode != 0
    assert said in result.stderr


def test_the_compose_file_is_valid_and_its_commands_and_settings_exist():
    command = [tool("docker-compose"), "--file", ROOT / "compose.yaml", "--profile", "*", "config"]
    result = subprocess.run([*command, "--format", "json"], capture_output=True, check=True)
    services = json.loads(result.stdout)["services"]
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    ours = [service for service in services.values() if "build" in service]
    assert len(ours) == 6
    for service in ours:
        given = {name[8:].lower(): value for name, value in service["environment"].items()}
        assert set(given) <= set(Settings.model_fields)
        assert f"://{Settings(**{k: v for k, v in given.items() if v}).brokers[0]}" in listeners
        assert CliRunner().invoke(main, [*(service["command"] or []), "--help"]).exit_code == 0
