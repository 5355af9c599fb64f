"""TLS, SASL and ACLs on a real broker of its own."""

import asyncio
import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from confluent_kafka.admin import AclBinding
from cryptography.hazmat.primitives import serialization

from cutline_streams.kafka.security import librdkafka_security
from cutline_streams.kafka.settings import SecuritySettings
from cutline_streams.worker.security import aiokafka_security
from tests.support.broker import Broker, free_port
from tests.support.cluster import Cluster, post

JAAS = "org.apache.kafka.common.security"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    client = authority.issue_cert("client.example")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")
    server = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(server.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "server.pem").write_bytes(pkcs8 + server.cert_chain_pems[0].bytes())
    return folder


@pytest.fixture(scope="module")
def secured(files):
    ports = {"SSL": free_port(), "SASL_SSL": free_port()}
    listener = "listener.name.sasl_ssl"
    properties = {
        "more_listeners": "".join(f",{name}://127.0.0.1:{port}" for name, port in ports.items()),
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,"
        + ",".join(f"{name}:{name}" for name in ("PLAINTEXT", *ports)),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": files / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files / "ca.pem",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        f"{listener}.plain.sasl.jaas.config": f"{JAAS}.plain.PlainLoginModule "
        'required user_ana="hunter2";',
        f"{listener}.scram-sha-256.sasl.jaas.config": f"{JAAS}.scram.ScramLoginModule required;",
        f"{listener}.scram-sha-512.sasl.jaas.config": f"{JAAS}.scram.ScramLoginModule required;",
        f"{listener}.oauthbearer.sasl.jaas.config": (
            f"{JAAS}.oauthbearer.OAuthBearerLoginModule "
            'required unsecuredLoginStringClaim_sub="kafka";'
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "allow.everyone.if.no.acl.found": "true",
    }
    broker = Broker(files, properties=properties, users={"ana": "hunter2"}).start()
    broker.ports = ports
    yield broker
    broker.kill()


@pytest.fixture(scope="module")
def token_url():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            login = "Basic " + base64.b64encode(b"ana:hunter2").decode()
            allowed = (self.headers["Authorization"], form) == (
                login,
                b"grant_type=client_credentials",
            )
            parts = [{"alg": "none"}, {"sub": "ana", "exp": time.time() + 600}]
            token = "".join(
                base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") + "."
                for p in parts
            )
            self.send_response(200 if allowed else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token, "expires_in": 600}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


@pytest.fixture
def cluster(secured, tmp_path):
    made = Cluster(secured, tmp_path)
    yield made
    made.close()


@pytest.fixture
def login(secured, files, token_url):
    def variables(mechanism, **changes):
        chosen = {
            "brokers": f"127.0.0.1:{secured.ports['SASL_SSL' if mechanism else 'SSL']}",
            "tls_ca": files / "ca.pem",
        }
        if mechanism:
            chosen |= {
                "sasl_mechanism": mechanism,
                "sasl_username": "ana",
                "sasl_password": "hunter2",
            }
        else:
            chosen |= {"tls_cert": files / "client.pem", "tls_key": files / "client.key"}
        if mechanism == "OAUTHBEARER":
            chosen["oauth_token_url"] = token_url
            chosen["oauth_extensions"] = "logicalCluster=lkc-1,identityPoolId=pool-2"
        return {f"CUTLINE_{name.upper()}": str(value) for name, value in (chosen | changes).items()}

    return variables


@pytest.mark.parametrize(
    "mechanism", [None, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
)
def test_one_set_of_settings_serves_both_clients(cluster, login, mechanism):
    cluster.produce([post(1, "a lie")])
    worker = cluster.worker("--log-level", "debug", **login(mechanism))
    cluster.caught_up()
    assert (
        json.loads(cluster.run("tail", "--no-follow", "--json", **login(mechanism)).stdout)[
            "post_id"
        ]
        == "p1"
    )
    assert "hunter2" not in worker.log.read_text()


@pytest.mark.parametrize(
    ("mechanism", "change", "said"),
    [
        ("SCRAM-SHA-512", {"sasl_password": "hunter3"}, "invalid credentials"),
        ("PLAIN", {"sasl_password": "hunter3"}, "Invalid username or password"),
        ("OAUTHBEARER", {"sasl_password": "hunter3"}, "gave no token: HTTP Error 401"),
        ("PLAIN", {"tls_ca": "{files}/other-ca.pem"}, "certificate verify failed"),
        ("PLAIN", {"sasl_username": ""}, "go together"),
    ],
)
def test_a_wrong_login_says_why_without_waiting_out_the_timeout(
    cluster, login, files, mechanism, change, said
):
    change = {name: value.format(files=files) for name, value in change.items()}
    result = cluster.run("worker", "--connect-timeout", 60, **login(mechanism, **change))
    assert result.returncode == 2
    assert said in result.stderr
    assert "hunter" not in result.stderr
    assert "did not answer" not in result.stderr


def test_a_listener_that_wants_a_client_certificate_is_hinted_at(cluster, login):
    result = cluster.run("worker", "--connect-timeout", 1, **login(None, tls_cert="", tls_key=""))
    assert (result.returncode, "a client certificate" in result.stderr) == (2, True)


def test_doctor_names_a_permission_that_is_missing(cluster, login):
    cluster.create_all()
    assert cluster.run("doctor", **login("PLAIN")).returncode == 0
    only_read = AclBinding(
        "TOPIC", cluster.topic("alerts"), "LITERAL", "User:ana", "*", "READ", "ALLOW"
    )
    cluster.admin.create_acls([only_read])[only_read].result()
    result = cluster.run("doctor", **login("PLAIN"))
    assert result.returncode == 1
    assert f"{cluster.topic('alerts')} does not allow this client to WRITE" in result.stdout


def test_both_clients_send_the_sasl_extensions(token_url):
    settings = SecuritySettings(
        sasl_mechanism="OAUTHBEARER",
        sasl_username="ana",
        sasl_password="hunter2",
        oauth_token_url=token_url,
        oauth_extensions="logicalCluster=lkc-1, identityPoolId=pool=2",
    )
    wanted = {"logicalCluster": "lkc-1", "identityPoolId": "pool=2"}
    assert librdkafka_security(settings)["oauth_cb"](None)[3] == wanted
    assert aiokafka_security(settings)["sasl_oauth_token_provider"].extensions() == wanted


def test_both_clients_log_in_to_msk_with_a_request_signed_for_its_region(monkeypatch):
    variables = {"ACCESS_KEY_ID": "ana", "SECRET_ACCESS_KEY": "b", "EC2_METADATA_DISABLED": "true"}
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    settings = SecuritySettings(sasl_mechanism="AWS_MSK_IAM", aws_region="eu-west-1")
    ours, theirs = librdkafka_security(settings), aiokafka_security(settings)
    token, expiry, *_ = ours["oauth_cb"](None)
    assert ours["sasl.mechanism"] == theirs["sasl_mechanism"] == "OAUTHBEARER"
    assert ours["security.protocol"] == theirs["security_protocol"] == "SASL_SSL"
    assert asyncio.run(theirs["sasl_oauth_token_provider"].token()) == token
    assert b"eu-west-1%2Fkafka-cluster" in base64.urlsafe_b64decode(token + "==")
    assert 0 < expiry - time.time() <= 900
