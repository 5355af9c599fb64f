"""One test's own topics and workers on the shared broker."""

import json
import os
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from cutline_streams.kafka.group import backlog, committed
from cutline_streams.kafka.reader import TopicReader
from cutline_streams.kafka.settings import TopicSettings
from cutline_streams.kafka.topics import ensure_topics
from tests.support import stand_in

ROOT = Path(__file__).parents[2]
TOPICS = "posts verdicts alerts dead_letters pipelines reviews retractions progress".split()


def post(number, text=None, **fields):
    text = f"caption {number}" if text is None else text
    return {"id": f"p{number}", "text": text, "images": [{"data": "cGhvdG8="}], **fields}


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return result


class Cluster:
    def __init__(self, broker, folder, partitions=3):
        self.broker = broker
        self.folder = folder
        self.partitions = partitions
        self.processes = []
        name = uuid.uuid4().hex[:8]
        names = {f"{topic}_topic": f"{name}-{topic}" for topic in TOPICS} | {"group": name}
        self.settings = TopicSettings(brokers=broker.address, partitions=partitions, **names)
        self.client = {"bootstrap.servers": broker.address, "log_level": 0}
        self.admin = AdminClient(self.client)
        self.environment = {
            **os.environ,
            **{f"CUTLINE_{key.upper()}": value for key, value in names.items()},
            "CUTLINE_BROKERS": broker.address,
            "CUTLINE_MEMORY": str(folder / "memory"),
            "CUTLINE_PARTITIONS": str(partitions),
            "CUTLINE_SESSION_TIMEOUT": "4",
            "CUTLINE_LOG_FORMAT": "json",
            "PYTHONPATH": str(ROOT),
        }

    def topic(self, name):
        return getattr(self.settings, f"{name}_topic")

    def create(self, name, config):
        wanted = NewTopic(self.topic(name), self.partitions, config=config)
        self.admin.create_topics([wanted])[self.topic(name)].result()

    def recreate(self, name):
        topic = self.topic(name)
        self.admin.delete_topics([topic])[topic].result()
        eventually(lambda: topic not in self.admin.list_topics(timeout=30).topics)
        self.create_all()

    def create_all(self):
        ensure_topics(self.settings, self.settings.topics)

    def produce(self, events, config=None, topic="posts", **record):
        self.create_all()
        producer = Producer({**self.client, "message.max.bytes": 50_000_000, **(config or {})})
        for event in events:
            key = event.get("id") if isinstance(event, dict) else None
            value = json.dumps(event) if isinstance(event, dict) else event
            producer.produce(self.topic(topic), value, **{"key": key, **record})
        assert producer.flush(60) == 0

    def messages(self, name):
        with TopicReader(self.settings, self.topic(name)) as reader:
            return list(reader.everything())

    def read(self, name):
        return [json.loads(message.value()) for message in self.messages(name)]

    def ids(self, name):
        return {event["post_id"] for event in self.read(name)}

    def count(self, name):
        with TopicReader(self.settings, self.topic(name)) as reader:
            return sum(reader.bounds()[1].values())

    def committed(self):
        where = self.topic("posts"), list(range(self.partitions))
        return sum(committed(self.settings, self.settings.group, *where).values())

    def lag(self):
        """With the posts that wait for a host, which the committed offsets may have passed."""
        return sum(backlog(self.settings).lag.values())

    def caught_up(self, seconds=60):
        def done():
            assert any(process.poll() is None for process in self.processes), "no worker runs"
            return self.committed() == self.count("posts") and not self.lag()

        eventually(done, seconds)

    def run(self, *arguments, command=stand_in.COMMAND, **environment):
        return subprocess.run(
            [*command, *map(str, arguments)],
            env={**self.environment, **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )

    def start(self, *arguments, command=stand_in.COMMAND, **environment):
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env={**self.environment, **environment},
                stdout=file,
                stderr=file,
            )
        process.log = log
        self.processes.append(process)
        return process

    def worker(self, *arguments, **options):
        self.create_all()
        return self.start("worker", *arguments, **options)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            print(process.log.read_text()[-4000:])


def get(url):
    """The status and the body. The status is None while nothing listens."""
    try:
        with urllib.request.urlopen(url, timeout=5) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""
