"""Against a real kube-apiserver and etcd. With no kubelet, the test runs the pods itself."""

import base64
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from cutline.commands.demo import bundled_photo
from tests.cutline.test_cli import CUTLINE
from tests.helm.chart import CHART, EVERYTHING, SERVICES, container, environment, helm
from tests.support.broker import free_port
from tests.support.cluster import TOPICS, eventually, get, post
from tests.support.programs import tool

CUSTOM_KINDS = {
    "keda.sh/v1alpha1": ["ScaledObject", "TriggerAuthentication"],
    "monitoring.coreos.com/v1": ["ServiceMonitor", "PrometheusRule"],
}


class Kubernetes:
    def __init__(self, folder):
        authority, (client, peer, api) = trustme.CA(), (free_port() for _ in range(3))
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
            folder / "key.pem"
        )
        (folder / "tokens.csv").write_text("token,admin,1,system:masters\n")
        etcd = f"http://127.0.0.1:{client}"
        commands = {
            "etcd": {
                "data-dir": folder / "etcd",
                "listen-client-urls": etcd,
                "advertise-client-urls": etcd,
                "listen-peer-urls": f"http://127.0.0.1:{peer}",
            },
            "kube-apiserver": {
                "etcd-servers": etcd,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "endpoint-reconciler-type": "none",
                "secure-port": api,
                "service-cluster-ip-range": "10.0.0.0/24",
                "token-auth-file": folder / "tokens.csv",
                "service-account-issuer": "test",
                **dict.fromkeys(
                    [
                        "tls-cert-file",
                        "tls-private-key-file",
                        "service-account-key-file",
                        "service-account-signing-key-file",
                    ],
                    folder / "key.pem",
                ),
            },
        }
        with (folder / "log").open("w") as log:
            self.processes = [
                subprocess.Popen(
                    [tool(name), *(f"--{k}={v}" for k, v in flags.items())], stdout=log, stderr=log
                )
                for name, flags in commands.items()
            ]
        config = {
            "clusters": [
                {
                    "name": "c",
                    "cluster": {
                        "server": f"https://127.0.0.1:{api}",
                        "certificate-authority": str(folder / "ca.pem"),
                    },
                }
            ],
            "users": [{"name": "u", "user": {"token": "token"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "c",
        }
        (folder / "config").write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))
        self.environment = {**os.environ, "KUBECONFIG": str(folder / "config"), "HOME": str(folder)}

    def kubectl(self, *arguments, document=None, check=True):
        result = subprocess.run(
            [tool("kubectl"), *arguments],
            input=json.dumps(document),
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert not (check and result.returncode), result.stderr
        return result

    def items(self, kinds):
        return json.loads(self.kubectl("get", kinds, "-o", "json").stdout)["items"]

    def helm(self, *arguments, values=None):
        result = helm(*arguments, values=values, env=self.environment, timeout=120)
        assert result.returncode == 0, result.stderr
        assert "PodSecurity" not in result.stderr


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    started = Kubernetes(tmp_path_factory.mktemp("kubernetes"))
    try:
        eventually(
            lambda: not started.kubectl("get", "namespace", "default", check=False).returncode
        )
        started.kubectl(
            "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"
        )
        for version, kinds in CUSTOM_KINDS.items():
            for kind in kinds:
                started.kubectl("create", "-f", "-", document=definition(*version.split("/"), kind))
        yield started
    finally:
        for process in started.processes:
            process.kill()
            process.wait()


def definition(group, version, kind):
    """Stands in for an operator's own definition. It takes any fields."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def pod_process(cluster, workload):
    """Only the model cache's volume is replaced, by this machine's caches."""
    assert container(workload)["command"] == ["cutline"]
    variables = {k: v for k, v in environment(workload).items() if not v.startswith("/")}
    cluster.environment = dict(os.environ)
    return cluster.start(*container(workload)["args"], command=CUTLINE, **variables)


def test_install_runs_a_real_worker_then_upgrade_and_uninstall(kubernetes, cluster):
    port = free_port()
    values = {
        "kafka": {"brokers": [cluster.broker.address], "group": cluster.settings.group},
        "topics": {
            "partitions": 3,
            "replication": 1,
            "names": {name.replace("_l", "L"): cluster.topic(name) for name in TOPICS},
        },
        "monitoring": {"port": port},
    }
    with ThreadPoolExecutor() as pool:
        flags = ["--values", CHART / "values-cpu.yaml"]
        installing = pool.submit(
            kubernetes.helm, "install", "cutline", CHART, *flags, values=values
        )
        (job,) = eventually(
            lambda: kubernetes.items("jobs") or (installing.done() and installing.result())
        )
        assert pod_process(cluster, job).wait(60) == 0
        conditions = [
            {"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")
        ]
        now = job["metadata"]["creationTimestamp"]
        status = {
            "status": {
                "succeeded": 1,
                "startTime": now,
                "completionTime": now,
                "conditions": conditions,
            }
        }
        kubernetes.kubectl(
            "patch", "job", "cutline-topics", "--subresource=status", "-p", json.dumps(status)
        )
        installing.result()

    (deployment,) = kubernetes.items("deployments")
    worker = pod_process(cluster, deployment)
    assert container(deployment)["ports"][0]["containerPort"] == port
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        url = f"http://127.0.0.1:{port}{container(deployment)[probe]['httpGet']['path']}"
        eventually(lambda url=url: get(url)[0] == 200, 300)
    photo = {"data": base64.b64encode(bundled_photo("rocket").read_bytes()).decode()}
    cluster.produce([post(1, "Firefighters battle a wildfire near Athens", images=[photo])])
    eventually(lambda: cluster.ids("alerts") == {"p1"})
    worker.terminate()
    assert worker.wait(deployment["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]) == 0

    kinds = "deployments,jobs,services,networkpolicies,pdb,configmaps,"
    kinds += "scaledobjects,triggerauthentications,servicemonitors,prometheusrules"
    kubernetes.helm("upgrade", "cutline", CHART, "--no-hooks", values=EVERYTHING)
    assert len({item["kind"] for item in kubernetes.items(kinds)}) == 10
    kubernetes.helm(
        "upgrade",
        "cutline",
        CHART,
        "--no-hooks",
        values={**EVERYTHING, **SERVICES, "image": {"repository": "new"}, "maxUnavailable": "100%"},
    )
    assert len(kubernetes.items("deployments")) == 6
    assert {container(item)["image"] for item in kubernetes.items("deployments,jobs")} == {
        "new:0.2.0"
    }
    kubernetes.helm("uninstall", "cutline")
    assert [item["metadata"]["name"] for item in kubernetes.items(kinds)] == ["kubernetes"]
