// Kafka's command-line tools.
import { java } from "./commands.mjs";

export const GROUP_TOOL = "consumer.group.ConsumerGroupCommand";

export function kafkaTool(scene, name, flags) {
  return startKafkaTool(scene, name, flags).finish();
}

export function startKafkaTool(scene, name, flags) {
  const command = [
    ...java(`org.apache.kafka.tools.${name}`),
    "--bootstrap-server",
    scene.bootstrap,
  ];
  return scene.start(flags.join(" "), [...command, ...flags]);
}

/** The words of each row under the heading. */
export function table(lines) {
  const rows = lines.slice(lines.findIndex((line) => line.startsWith("GROUP")) + 1);
  return rows.filter((row) => row.trim()).map((row) => row.trim().split(/\s+/));
}
