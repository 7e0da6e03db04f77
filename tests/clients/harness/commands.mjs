// The command lines of the drivers and of Kafka's tools.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const DRIVERS = {
  java: () => java("Driver"),
  "confluent-kafka": () => [tool("python"), "-B", source("python/confluent_driver.py")],
  "kafka-python": () => [tool("python"), "-B", source("python/kafka_python_driver.py")],
  kafkajs: () => [process.execPath, source("kafkajs/driver.mjs")],
  "franz-go": () => [tool("goDriver"), "franz-go"],
  sarama: () => [tool("goDriver"), "sarama"],
};

export const CLIENTS = Object.keys(DRIVERS);

export function driver(client) {
  return DRIVERS[client]();
}

/** The flags make a JVM start sooner and take less, since many run at once. */
export function java(mainClass) {
  const flags = ["-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
  return [tool("java"), ...flags, "-cp", tool("classPath"), mainClass];
}

export function tool(name) {
  const path = process.env.GROUPSCOPE_CLIENT_TOOLS;
  assert.ok(path, "GROUPSCOPE_CLIENT_TOOLS is not set: run `cargo xtask test clients`");
  return JSON.parse(readFileSync(path, "utf8"))[name];
}

function source(path) {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
