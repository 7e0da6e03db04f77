// What the tests of KIP-848 groups share.
import { PARTITIONS } from "./scene.mjs";

export const CLIENTS = ["java", "confluent-kafka", "franz-go"];

/** Under KIP-848 the broker sets the clients' pace. */
export function flagsFor(heartbeatIntervalMs) {
  return [
    `group.consumer.min.heartbeat.interval.ms=${heartbeatIntervalMs}`,
    `group.consumer.heartbeat.interval.ms=${heartbeatIntervalMs}`,
    "group.consumer.min.session.timeout.ms=15000",
    "group.consumer.session.timeout.ms=15000",
    "group.initial.rebalance.delay.ms=0",
  ].flatMap((setting) => ["--config", setting]);
}

// librdkafka gives a reply no longer than the interval, which a busy machine must not miss.
export const FLAGS = flagsFor(2500);

/** The scene asks with DescribeGroups, which does not know a KIP-848 group, so the server tells. */
export function settle(scene, server, classicCount = 0) {
  const count = scene.members.length;
  return scene.until(`a stable group of ${count}, ${classicCount} of them classic`, async () => {
    const group = await server.group(scene.group);
    if (group?.state !== "Stable" || group.members.length !== count) return false;
    // A classic group has no `is_classic`, and a client may fall back to it without a word.
    const classic = group.members.filter(({ is_classic }) => is_classic !== false);
    const shares = group.members.map(({ assignment }) => assignment?.[scene.topic] ?? []);
    const isEven = shares.every(({ length }) => length >= Math.floor(PARTITIONS.length / count));
    return classic.length === classicCount && isEven && group;
  });
}
