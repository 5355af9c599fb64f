"""A real one-node Apache Kafka in KRaft mode, from the jars on Maven Central.

`python -m tests.support.broker` runs it on 127.0.0.1:9092, in the foreground.
"""

import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.support.programs import TOOLS, conda_environment, program

POM = Path(__file__).with_name("pom.xml")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@cache
def java():
    """Kafka 4 needs Java 17 or later."""
    if found := shutil.which("java"):
        said = subprocess.run([found, "-version"], capture_output=True, text=True).stderr
        if (version := re.search(r'version "(\d+)', said)) and int(version[1]) >= 17:
            return Path(found).resolve()
    return (conda_environment("java", "openjdk 21.*") / "bin" / "java").resolve()


@cache
def jars():
    folder = TOOLS / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    if not (folder / "complete").exists():
        print("Fetching Apache Kafka (45 MB)", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(POM, folder)
        fetch = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=."]
        home = (
            {}
            if java() == Path(shutil.which("java") or "").resolve()
            else {"JAVA_HOME": str(java().parents[1])}
        )
        maven = [program("mvn", "maven"), "-q", "-B", *fetch]
        subprocess.run(maven, cwd=folder, env={**os.environ, **home}, check=True)
        (folder / "complete").touch()
    return folder


class Broker:
    def __init__(self, folder, port=None, properties=None, users=None):
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.log = folder / "broker.log"
        self._config = folder / "server.properties"
        controller = f"127.0.0.1:{free_port()}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": folder / "data",
            # Retention would otherwise remove the records with old times while a test runs.
            "log.initial.task.delay.ms": 86_400_000,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.backoff.ms": 500,
            **(properties or {}),
        }
        properties["listeners"] += properties.pop("more_listeners", "")
        self._config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        storage = ["format", "-t", "Y3V0bGluZS10ZXN0LWlkMQ", "-c", self._config]
        for name, password in (users or {}).items():
            for bits in (256, 512):
                storage += ["--add-scram", f"SCRAM-SHA-{bits}=[name={name},password={password}]"]
        subprocess.run(
            self._java("kafka.tools.StorageTool", *storage), check=True, capture_output=True
        )

    def start(self):
        with self.log.open("a") as log:
            command = self._java("kafka.Kafka", self._config)
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        started = self.log.read_text().count("Kafka Server started")
        deadline = time.monotonic() + 120
        while self.log.read_text().count("Kafka Server started") == started:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.2)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _java(self, *arguments):
        options = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        return [java(), *options, "-cp", f"{jars()}/*", *arguments]


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="cutline-kafka-") as folder:
        properties = {
            "auto.create.topics.enable": "true",
            "num.partitions": 6,
            "message.max.bytes": 33_000_000,
        }
        broker = Broker(Path(folder), 9092, properties).start()
        print(f"Kafka is on {broker.address}. Ctrl-C stops it and removes its data.", flush=True)
        try:
            sys.exit(f"Kafka stopped with status {broker.process.wait()}")
        except KeyboardInterrupt:
            broker.kill()


if __name__ == "__main__":
    main()
