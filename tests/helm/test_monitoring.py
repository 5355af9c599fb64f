"""The alert rules and the dashboard, against a real Prometheus that scrapes real processes."""

import json
import re
import subprocess
from urllib.parse import urlencode

import yaml

from tests.helm.chart import CHART, EVERYTHING, one, render
from tests.support.bluesky import Jetstream
from tests.support.broker import free_port
from tests.support.cluster import eventually, get, post
from tests.support.programs import promtool, tool
from tests.support.receivers import Webhook

RULES = CHART / "files/alerts.yaml"
ALERTS = [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def test_the_rendered_rules_pass_promtool(tmp_path):
    (tmp_path / "rules.yaml").write_text(
        json.dumps(one(render(EVERYTHING), "PrometheusRule")["spec"])
    )
    result = subprocess.run(
        [promtool(), "check", "rules", tmp_path / "rules.yaml"],
        capture_output=True,
        text=True,
    )
    assert f"SUCCESS: {len(ALERTS)} rules" in result.stdout + result.stderr


def test_each_alert_fires_in_trouble_and_none_in_health(tmp_path):
    series = {  # Each minute's value: in health, and in trouble.
        "cutline_ready{}": ("1+0x90", "0+0x90"),
        'cutline_lag_posts{partition="0"}': ("50+0x90", "90000+0x90"),
        "cutline_events_total{}": ("0+600x90", "0+600x90"),
        "cutline_expired_posts{}": ("0+0x90", "4+0x90"),
        "cutline_recreated_topics_total{}": ("0+0x90", "0+0x60 1+0x30"),
        'cutline_waiting_posts{dependency="own_host"}': ("0+0x90", "9+0x90"),
        'cutline_dead_letters_total{cause="invalid_json"}': ("0+1x90", "0+90x90"),
        'cutline_verdicts_total{verdict="out_of_context"}': ("0+6x90", "0+200x90"),
        'cutline_verdicts_total{verdict="consistent"}': ("0+500x90", "0+300x90"),
        "cutline_score_count{}": ("0+500x90", "0+500x90"),
        'cutline_gpu_memory_bytes{state="reserved"}': ("10+0x90", "79+0x90"),
        'cutline_gpu_memory_bytes{state="total"}': ("80+0x90", "80+0x90"),
    }
    of_services = {
        "up{}": ("1+0x90", "0+0x90"),
        'cutline_follow_connected{stream="jetstream"}': ("1+0x90", "1+0x90"),
        'cutline_follow_cursor_timestamp_seconds{stream="jetstream"}': ("0+60x90", "0+0x90"),
        'cutline_forward_failing{destination="slack"}': ("0+0x90", "1+0x90"),
        'cutline_source_age_seconds{source="a"}': ("500+0x90", "9000+60x90"),
        'cutline_source_interval_seconds{source="a"}': ("900+0x90", "900+0x90"),
    }
    tests = [
        {
            "input_series": [
                {"series": name.replace("{", f'{{job="{job}",'), "values": values[trouble]}
                for job, named in (("cutline", series), ("cutline-services", of_services))
                for name, values in named.items()
            ],
            "promql_expr_test": [
                {
                    "expr": 'count(ALERTS{alertstate="firing"}) or vector(0)',
                    "eval_time": "80m",
                    "exp_samples": [{"labels": "{}", "value": len(ALERTS) * trouble}],
                }
            ],
        }
        for trouble in (0, 1)
    ]
    (tmp_path / "test.yaml").write_text(
        json.dumps({"rule_files": [str(RULES)], "tests": [{"interval": "1m", **t} for t in tests]})
    )
    result = subprocess.run(
        [promtool(), "test", "rules", tmp_path / "test.yaml"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_query_finds_real_metrics(cluster, tmp_path, request, host):
    worker, server, *services = (f"127.0.0.1:{free_port()}" for _ in range(5))
    scrapes = [
        {"job_name": job, "scrape_interval": "500ms", "static_configs": [{"targets": targets}]}
        for job, targets in {"cutline": [worker], "cutline-services": services}.items()
    ]
    (tmp_path / "prometheus.yaml").write_text(json.dumps({"scrape_configs": scrapes}))
    flags = [f"--config.file={tmp_path}/prometheus.yaml", f"--storage.tsdb.path={tmp_path}/data"]
    cluster.start(*flags, f"--web.listen-address={server}", command=[tool("prometheus")])
    cluster.produce([post("lie", "a lie"), *map(post, range(2000)), b"junk"])
    cluster.worker("--listen", worker, STAND_IN_SECONDS="0.01")
    for service in (Jetstream(), Webhook()):
        request.addfinalizer(service.close)
        cluster.environment |= service.environment
    cluster.start("follow", "jetstream", "--listen", services[0])
    cluster.start("forward", "webhook", "--listen", services[1])
    (tmp_path / "sources.txt").write_text(host.url("/feed.xml"))
    cluster.start("memory", "follow", tmp_path / "sources.txt", "--listen", services[2])

    def answered(query):
        status, body = get(f"http://{server}/api/v1/query?{urlencode({'query': query})}")
        assert status != 400, body
        return status == 200 and any(
            s["value"][1] != "NaN" for s in json.loads(body)["data"]["result"]
        )

    panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
    queries = [
        t["expr"].replace("$job", "cutline").replace("$__rate_interval", "1m")
        for p in panels
        for t in p["targets"]
    ]
    for rule in ALERTS:
        queries += re.findall(r"cutline_\w+\{.*?\}", rule["expr"])
    for query in queries:
        eventually(lambda query=query: answered(query))
    assert len(queries) > 20
