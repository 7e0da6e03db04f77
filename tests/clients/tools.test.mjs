import assert from "node:assert/strict";

import { tool } from "./harness/commands.mjs";
import { PARTITIONS } from "./harness/scene.mjs";
import { withAnyKafka } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";
import { GROUP_TOOL, kafkaTool, startKafkaTool, table } from "./harness/tools.mjs";

together("command-line tools", withAnyKafka, [
  ["kafka-consumer-groups lists, describes, resets and deletes", consumerGroups],
  ["kafka-topics creates, lists, describes, alters and deletes", topics],
  ["kcat -G consumes, and resumes where it stopped", kcat],
]);

async function consumerGroups(scene) {
  const run = (...flags) => kafkaTool(scene, GROUP_TOOL, flags);
  const onGroup = (...flags) => run("--group", scene.group, ...flags);
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  await scene.produce(producer);
  const consumers = ["confluent-kafka", "confluent-kafka"].map((name) => scene.consumer(name));
  const { members } = await scene.settled();
  await scene.allCommitted();

  assert.ok((await run("--list")).includes(scene.group));
  const [state] = table(await onGroup("--describe", "--state"));
  assert.deepEqual(state.slice(-3), ["range", "Stable", "2"]);
  const described = table(await onGroup("--describe", "--members", "--verbose"));
  for (const member of members) {
    const row = described.find((row) => row[1] === member.memberId);
    assert.deepEqual(row.slice(2, 5), ["/127.0.0.1", "rdkafka", "3"]);
    assert.ok(row.includes(`${scene.topic}:${scene.assigned(member)}`), `${row}`);
  }
  const refusal = startKafkaTool(scene, GROUP_TOOL, ["--group", scene.group, "--delete"]);
  await scene.until("the refusal", () => refusal.status !== undefined);
  assert.match([...refusal.lines, refusal.describe()].join("\n"), /GroupNotEmptyException/);

  await Promise.all(consumers.map((consumer) => scene.close(consumer)));
  const committed = scene.ends();
  await scene.produce(producer);
  const ends = scene.ends();
  assert.deepEqual(
    table(await onGroup("--describe"))
      .map((row) => row.slice(2, 6).map(Number))
      .sort(),
    PARTITIONS.map((at) => [at, committed[at], ends[at], ends[at] - committed[at]]),
  );

  const reset = (...to) => onGroup("--reset-offsets", "--topic", scene.topic, "--execute", ...to);
  await reset("--to-earliest");
  assert.deepEqual(await scene.committed(), [0, 0, 0, 0, 0, 0]);
  await reset("--to-latest");
  assert.deepEqual(await scene.committed(), ends);

  await onGroup("--delete-offsets", "--topic", `${scene.topic}:0,1`);
  assert.deepEqual(await scene.committed(), [-1, -1, ...ends.slice(2)]);
  assert.match((await onGroup("--delete")).join("\n"), /was successful/);
  assert.ok(
    !(await scene.admin.listGroups()).groups.some(({ groupId }) => groupId === scene.group),
  );
  assert.deepEqual(await scene.committed(), [-1, -1, -1, -1, -1, -1]);
}

async function topics(scene) {
  const run = (...flags) => kafkaTool(scene, "TopicCommand", flags);
  const onTopic = (...flags) => run("--topic", scene.topic, ...flags);
  await onTopic("--create", "--partitions", "2", "--config", "max.message.bytes=123456");
  assert.ok((await run("--list")).includes(scene.topic));
  await onTopic("--alter", "--partitions", "6");

  const [summary, ...partitions] = await onTopic("--describe");
  assert.match(summary, /PartitionCount: 6\s+ReplicationFactor: 1\s.*max\.message\.bytes=123456/);
  const placed = partitions.map((line) => line.match(/Partition: (\d+)\s+Leader: (\d+)/));
  assert.deepEqual(
    placed.map((found) => Number(found[1])),
    PARTITIONS,
  );
  const leaders = new Set(placed.map((found) => found[2]));
  assert.equal(leaders.size, scene.bootstrap.split(",").length, "every broker leads");
  await scene.produce(scene.producer("franz-go"));

  await onTopic("--delete");
  assert.ok(!(await scene.admin.listTopics()).includes(scene.topic));
}

async function kcat(scene) {
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  const command = [tool("kcat"), "-b", scene.bootstrap, "-G", scene.group, "-e"];
  command.push("-X", "auto.offset.reset=earliest", "-f", "%p %o %s\\n", scene.topic);
  for (let run = 0; run < 2; run++) {
    const before = producer.lines.length;
    await scene.produce(producer);
    const read = await scene.start("kcat", command).finish();
    assert.deepEqual(read.sort(), producer.lines.slice(before).sort());
  }
}
