// One topic, one group, and the clients that use them. It watches through Kafka's protocol alone.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

import kafkajs from "kafkajs";

import { Child, until } from "./child.mjs";
import { driver } from "./commands.mjs";

export const PARTITIONS = [0, 1, 2, 3, 4, 5];
// Enough for each client's partitioner to reach every partition.
const KEYS = Array.from({ length: 36 }, (_, index) => `key${index}`);
const OFFSETS_PARTITIONS = 50;
let groupCount = 0;

/** Runs `body(scene)`, then ends its processes. A failure shows their logs. */
export async function withScene(server, body) {
  const scene = new Scene(server);
  try {
    await scene.admin.connect();
    await body(scene);
  } catch (cause) {
    const logs = [server.child ?? [], scene.children].flat().map((child) => child.describe());
    throw new Error([cause.message, ...logs].join("\n"), { cause });
  } finally {
    await Promise.all(scene.children.map((child) => child.kill()));
    await scene.admin.disconnect();
  }
}

class Scene {
  topic = `topic-${randomUUID()}`;
  group = groupWithOwnPartition();
  children = [];
  /** For each consumer that is given none of its own. */
  options = [];
  /** Every record that was acknowledged. */
  sent = [];
  /** The consumers that should be running. */
  members = [];
  #consumers = [];
  #waveCount = 0;

  constructor({ bootstrap }) {
    this.bootstrap = bootstrap;
    const settings = { connectionTimeout: 30_000, logLevel: kafkajs.logLevel.NOTHING };
    this.admin = new kafkajs.Kafka({ brokers: bootstrap.split(","), ...settings }).admin();
  }

  async createTopic() {
    const topics = [{ topic: this.topic, numPartitions: PARTITIONS.length }];
    assert.ok(await this.admin.createTopics({ topics, waitForLeaders: false }));
    const hasLeaders = ({ topics }) => topics[0].partitions.every(({ leader }) => leader >= 0);
    const metadata = () => this.admin.fetchTopicMetadata({ topics: [this.topic] });
    await until("the topic's leaders", () => metadata().then(hasLeaders, () => false));
  }

  start(name, command) {
    const child = new Child(name, command);
    this.children.push(child);
    return child;
  }

  producer(client, ...options) {
    const command = [...driver(client), "produce", this.bootstrap, ...options];
    return this.start(`the ${client} producer`, command);
  }

  consumer(client, { group = this.group, topic = this.topic, options = this.options } = {}) {
    const command = [...driver(client), "consume", this.bootstrap, topic, group, ...options];
    const consumer = this.start(`${client} consumer ${this.#consumers.length + 1}`, command);
    this.#consumers.push(consumer);
    this.members.push(consumer);
    return consumer;
  }

  async close(consumer) {
    this.members = this.members.filter((member) => member !== consumer);
    await consumer.finish();
  }

  async kill(consumer) {
    this.members = this.members.filter((member) => member !== consumer);
    await consumer.kill();
  }

  /** Sends a wave of new records to every partition, and returns them once acknowledged. */
  async produce(producer, padding = "") {
    const wave = this.#waveCount++;
    const [values, before] = [KEYS.map((key) => `${wave}-${key}${padding}`), producer.lines.length];
    producer.write([this.topic, ...KEYS.map((key, at) => `${key}=${values[at]}`)].join(" "));
    const isAcknowledged = () => producer.lines.length >= before + values.length;
    await until(
      `${producer.name}'s acknowledgements`,
      () => producer.assertRunning() ?? isAcknowledged(),
    );
    const records = recordsOf(producer).slice(before);
    assert.deepEqual(records.map(({ value }) => value).sort(), values.sort());
    assert.deepEqual(partitionsOf(records), PARTITIONS);
    this.sent.push(...records);
    return records;
  }

  /** Waits until each record sent has been read, at the place that its producer was told. */
  async allRead(consumers = this.#consumers) {
    const line = ({ partition, offset, value }) => `${partition} ${offset} ${value}`;
    const sent = new Set(this.sent.map(line));
    await this.until("every record to be read", () => {
      const read = new Set(consumers.flatMap(recordsOf).map(line));
      for (const record of read) assert.ok(sent.has(record), `read, but never sent: ${record}`);
      return read.size === sent.size;
    });
  }

  /** Sends a wave, and returns the partitions from which each member then read it. */
  async shares(producer) {
    const wave = new Set((await this.produce(producer)).map(({ value }) => value));
    await this.allRead();
    const ofWave = (member) => recordsOf(member).filter(({ value }) => wave.has(value));
    return this.members.map((member) => partitionsOf(ofWave(member)));
  }

  /** By partition, the offset after the last record sent. */
  ends() {
    return PARTITIONS.map(
      (index) => this.sent.filter(({ partition }) => partition === index).length,
    );
  }

  /** By partition, the group's committed offset, or -1. */
  async committed() {
    const [found] = await this.admin.fetchOffsets({ groupId: this.group, topics: [this.topic] });
    const offsetOf = (index) =>
      found.partitions.find(({ partition }) => partition === index).offset;
    return PARTITIONS.map(offsetOf).map(Number);
  }

  allCommitted() {
    const isDone = async () => `${await this.committed()}` === `${this.ends()}`;
    return this.until("every record to be committed", isDone);
  }

  /** Waits until the group is Stable with the partitions spread evenly, and describes it. */
  settled(memberCount = this.members.length) {
    return this.until(`a stable group of ${memberCount}`, async () => {
      const [group] = (await this.admin.describeGroups([this.group])).groups;
      if (group.state !== "Stable" || group.members.length !== memberCount) return false;
      const isEven = (member) => this.assigned(member).length === PARTITIONS.length / memberCount;
      return group.members.every(isEven) && group;
    });
  }

  assigned({ memberAssignment }) {
    const decoded = kafkajs.AssignerProtocol.MemberAssignment.decode(memberAssignment);
    return decoded?.assignment[this.topic]?.toSorted() ?? [];
  }

  /** Fails at once if a member dies meanwhile. */
  until(what, probe) {
    return until(what, () => this.members.forEach((member) => member.assertRunning()) ?? probe());
  }
}

/** A move reloads each group of an offsets partition, which would undo a neighbour's eviction. */
function groupWithOwnPartition() {
  const wanted = groupCount++ % OFFSETS_PARTITIONS;
  for (;;) {
    const group = `group-${randomUUID()}`;
    const javaHash = [...group].reduce((hash, char) => (31 * hash + char.charCodeAt(0)) | 0, 0);
    if (javaHash >= 0 && javaHash % OFFSETS_PARTITIONS === wanted) return group;
  }
}

export function recordsOf(child) {
  return child.lines.map((line) => {
    const [partition, offset, value, codec] = line.split(" ");
    return { partition: Number(partition), offset: Number(offset), value, codec };
  });
}

function partitionsOf(records) {
  return [...new Set(records.map(({ partition }) => partition))].sort();
}
