// Runs KafkaJS consumers. The line protocol is in crates/fidelity/tests/members/real.rs.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import kafkajs from "kafkajs";

const ASSIGNERS = new Map(
  Object.entries(kafkajs.PartitionAssigners).map(([name, make]) => [name.toLowerCase(), make]),
);
/** KafkaJS's name for each key, and the file whose parameter list holds its default. */
const OPTIONS = {
  "partition.assignment.strategy": ["partitionAssigners", "consumer/index.js"],
  "client.rack": ["rackId", "consumer/index.js"],
  "session.timeout.ms": ["sessionTimeout", "consumer/index.js"],
  "heartbeat.interval.ms": ["heartbeatInterval", "consumer/index.js"],
  "max.poll.interval.ms": ["rebalanceTimeout", "consumer/index.js"],
  "enable.auto.commit": ["autoCommit", "consumer/index.js"],
  "auto.offset.reset": ["fromBeginning", "consumer/index.js"],
  "metadata.max.age.ms": ["DEFAULT_METADATA_MAX_AGE", "index.js"],
  "request.timeout.ms": ["requestTimeout", "cluster/index.js"],
  "retry.backoff.ms": ["initialRetryTime", "retry/defaults.js"],
  "retry.backoff.max.ms": ["maxRetryTime", "retry/defaults.js"],
};

class Member {
  #name;
  #consumer;
  #sockets = [];
  #owned = [];
  #stallMs = 0;

  constructor(name) {
    this.#name = name;
  }

  async start(topics, ...pairs) {
    const given = this.#open(pairs);
    const consumer = this.#consumer;
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      // It has no callback for what it gives up.
      this.#callback("revoked", this.#owned);
      this.#owned = listed(payload.memberAssignment);
      this.#callback("assigned", this.#owned);
    });
    consumer.on(consumer.events.CRASH, ({ payload: { error, restart } }) => {
      if (restart) this.#report("warned", error.message);
      else this.#report("failed", rootCause(error).code ?? -1, error.message);
    });
    await consumer.connect();
    const fromBeginning = given["auto.offset.reset"] === "earliest";
    await consumer.subscribe({ topics: topics.split(","), fromBeginning });
    await consumer.run({
      eachMessage: async ({ topic, partition, message, heartbeat }) => {
        const until = Date.now() + this.#stallMs;
        this.#stallMs = 0;
        while (Date.now() < until) {
          await sleep(50);
          if (given.heartbeat_in_handler === "true") await heartbeat();
        }
        this.#report("read", `${topic}:${partition}`, message.offset);
      },
    });
  }

  check(_topics, ...pairs) {
    try {
      this.#open(pairs);
    } catch (error) {
      this.#report("failed", -1, error.message);
    }
    this.#report("closed");
  }

  async close() {
    await this.#consumer.disconnect();
    this.#report("closed");
  }

  resume() {
    this.#sockets.forEach((socket) => socket.uncork());
  }

  stall(ms) {
    this.#stallMs = Number(ms);
  }

  /** Nothing reports them, so they are read from the package's source. */
  defaults() {
    for (const [key, [option, file]] of Object.entries(OPTIONS)) {
      const path = createRequire(import.meta.url).resolve(`kafkajs/src/${file}`);
      const pattern = new RegExp(`\\b${option}(?: =|:) [['"]?([\\w *]*)`);
      const text = pattern.exec(readFileSync(path, "utf8"))[1].trim();
      let value = /^\d/.test(text) ? text.split("*").reduce((a, b) => a * b, 1) : text;
      if (option === "fromBeginning") value = { true: "earliest", false: "latest" }[text];
      this.#report("default", key, value);
    }
    this.#report("closed");
  }

  async deal(assignor, list, ...words) {
    const counts = readPairs(list.split(","));
    const findTopicPartitionMetadata = (topic) =>
      Array.from({ length: counts[topic] }, (_, partitionId) => ({ partitionId }));
    const assigner = ASSIGNERS.get(assignor)({ cluster: { findTopicPartitionMetadata } });
    const members = words.map((word) => {
      const [memberId, , topics] = word.split("/");
      return {
        memberId,
        memberMetadata: assigner.protocol({ topics: topics.split(",") }).metadata,
      };
    });
    for (const share of await assigner.assign({ members, topics: Object.keys(counts) })) {
      const decoded = kafkajs.AssignerProtocol.MemberAssignment.decode(share.memberAssignment);
      this.#report("share", share.memberId, ...listed(decoded.assignment));
    }
    this.#report("closed");
  }

  #open(pairs) {
    const given = readPairs(pairs);
    const number = (key) => given[key] && Number(given[key]);
    const kafka = new kafkajs.Kafka({
      brokers: [given["bootstrap.servers"]],
      clientId: given["client.id"],
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: ({ host, port, onConnect }) => {
        this.#sockets.push(connect({ host, port }, onConnect));
        return this.#sockets.at(-1);
      },
    });
    const assignors = given["partition.assignment.strategy"]?.split(",");
    this.#consumer = kafka.consumer({
      groupId: given["group.id"],
      partitionAssigners: assignors?.map((name) => ASSIGNERS.get(name)),
      sessionTimeout: number("session.timeout.ms"),
      heartbeatInterval: number("heartbeat.interval.ms"),
      rebalanceTimeout: number("max.poll.interval.ms"),
      metadataMaxAge: number("metadata.max.age.ms"),
      // It heartbeats only between fetches.
      maxWaitTimeInMs: 100,
    });
    return given;
  }

  /** A listener cannot wait, so the consumer's requests are held back until `resume`. */
  #callback(kind, partitions) {
    this.#sockets.forEach((socket) => socket.cork());
    this.#report(kind, ...partitions);
  }

  #report(...words) {
    console.log("member", this.#name, words.join(" "));
  }
}

function listed(share) {
  return Object.entries(share).flatMap(([topic, numbers]) => numbers.map((n) => `${topic}:${n}`));
}

function readPairs(pairs) {
  return Object.fromEntries(pairs.map((pair) => pair.split("=")));
}

function rootCause(error) {
  return error.cause ? rootCause(error.cause) : error;
}

const members = new Map();
for await (const line of createInterface(process.stdin)) {
  const [command, name, ...rest] = line.split(" ");
  if (!members.has(name)) members.set(name, new Member(name));
  members.get(name)[command](...rest);
}
// A consumer that is still open would hold up an ordinary exit.
process.exit(0);
