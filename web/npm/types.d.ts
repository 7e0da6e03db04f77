// Results have the keys of the command line's `--json`. What is not known is `null`.
// Later releases may add keys, and values to the unions of names.

/** Loads the wasm module, from beside this file unless `source` says otherwise. Node needs no call. */
export function init(source?: string | URL | ArrayBuffer | Uint8Array): Promise<void>;

/** Runs a scenario to its end. Text may be TOML or JSON. */
export function simulate(scenario: string | Scenario): Run;

/** Plays a scenario under each strategy, with and without static membership. */
export function compare(scenario: string | Scenario): Comparison;

/** What one assignor makes of a layout. For `cooperative-sticky`, that is its first round. */
export function assign(layout: string | Layout, assignor: Assignor): Assigned;
/** All six assignors side by side. */
export function assign(layout: string | Layout): SideBySide;

/** Labels pasted bytes in any common form, raw frames or a capture. A damaged frame has `problems`. */
export function decode(input: Content, options?: DecodeOptions): Decoded;

/** Says why a real group rebalanced, from the captures, logs, tables or bytes of one incident. */
export function explain(input: Input | readonly Input[], options?: ExplainOptions): Explanation;

/** Bad input. A wrong type of argument is a `TypeError`. */
export class GroupscopeError extends Error {
  private constructor();
  /** From 1, in characters. For an object, it is in `JSON.stringify(object, null, 2)`. */
  readonly position: { line: number; column: number } | null;
  readonly help: string | null;
  /** Which of `explain`'s inputs it is in. */
  readonly input: string | null;
}

export type Content = string | Uint8Array | ArrayBuffer;
export type Input = Content | { name: string; content: Content };
/** Partition numbers, by topic. */
export type Partitions = Record<string, number[]>;
export type Direction = "request" | "response";

// Scenarios and runs

/** With a unit, such as `"250ms"` or `"1m30s"`. */
export type Duration = string | 0;
export type Setting =
  string | number | boolean | readonly string[] | Record<string, number | string>;

export interface Scenario {
  version: 1;
  seed?: number;
  duration?: Duration;
  measure_from?: Duration;
  group?: string;
  topics: Record<string, number | { partitions: number; rate?: number }>;
  broker?: Record<string, Setting>;
  consumer?: Record<string, Setting>;
  events?: readonly ScenarioEvent[];
  expect?: Record<string, Setting>;
}

/** It has one verb. Any other keys are the verb's own, or consumer settings. */
export interface ScenarioEvent {
  at: Duration;
  start?: string;
  stop?: string;
  kill?: string;
  stall?: string;
  disconnect?: string;
  subscribe?: string;
  grow?: string;
  move_coordinator?: number;
  scale?: string;
  restart?: string | readonly string[];
  crash_loop?: string | readonly string[];
  [key: string]: Setting | undefined;
}

export interface StepOptions {
  /** Also the heartbeats, commits and handshakes that change nothing. */
  all?: boolean;
}

export interface DiagramOptions extends StepOptions {
  format?: "svg" | "mermaid";
  /** Steps, as `seek` takes them. */
  from?: string | number;
  to?: string | number;
}

/** A whole run, with a cursor that starts at its first step. */
export interface Run {
  readonly current: Step;
  /** What the scenario has that is legal but has no effect. */
  readonly warnings: readonly string[];
  /** Moves the cursor on. At the end it stays, and the result is `null`. */
  step(options?: StepOptions): Step | null;
  back(options?: StepOptions): Step | null;
  /** Goes to a time such as `"20s"`, a message such as `"b JoinGroup reply 2"`, a number of steps, `"start"` or `"end"`. */
  seek(step: string | number): Step;
  /** From the first step, without moving the cursor. */
  steps(options?: StepOptions): Generator<Step, void, undefined>;
  summary(): Summary;
  diagram(options?: DiagramOptions): string;
  /** Gives its memory back now, and not when it is collected. */
  free(): void;
}

export type GroupState =
  | "Empty"
  | "PreparingRebalance"
  | "CompletingRebalance"
  | "Assigning"
  | "Reconciling"
  | "Stable"
  | "Dead";

export interface Step {
  /** Its position among all steps, routine ones too. */
  index: number;
  /** For `seek`, and for a widget's `step`. */
  name: string;
  at_ms: number;
  routine: boolean;
  consumer: string | null;
  title: string;
  narration: string;
  message: Message | null;
  /** This and the rest are as the step leaves them. */
  state: GroupState | null;
  generation: number | null;
  leader: string | null;
  assignment: Record<string, Partitions>;
}

export interface Message {
  api: string;
  version: number;
  direction: Direction;
  broker: number;
  error_code: number;
  error_name: string | null;
  fate: "delivered" | "held" | "dropped";
  bytes: Uint8Array;
  fields: Field[];
}

export type Cause =
  | "member_joined"
  | "member_left"
  | "member_rejoined"
  | "member_evicted"
  | "member_gone"
  | "session_expired"
  | "poll_interval_exceeded"
  | "subscription_changed"
  | "partitions_changed"
  | "patterns_resolved"
  | "assignor_changed"
  | "assignment_refused"
  | "cooperative_second_round"
  | "join_timed_out"
  | "sync_timed_out"
  | "revocation_timed_out"
  | "group_full"
  | "store_failed"
  | "forced"
  | "unknown";

export interface Rebalance {
  generation: number;
  protocol: string | null;
  started_ms: number | null;
  joined_ms: number | null;
  completed_ms: number | null;
  cause: Cause;
  trigger: string | null;
  waited_for: string | null;
  members: string[];
  moved: number | null;
}

export interface Summary {
  group: string;
  rebalances: Rebalance[];
  in_progress: {
    started_ms: number;
    cause: Cause;
    trigger: string | null;
    waiting_for: string[];
  } | null;
  errors: ErrorReply[];
  assignment: Record<string, Partitions>;
  status: Record<string, string>;
  totals: Totals;
  records: Records | null;
  commits: Commits;
  findings: Finding[];
  rollouts: Rollout[];
  expectations: Expectation[];
  trace_hash: string;
}

export interface ErrorReply {
  at_ms: number;
  consumer: string;
  api: string;
  code: number;
  name: string | null;
}

export interface Totals {
  moved: number | null;
  unread_partition_ms: number | null;
  duplicates: number | null;
  lost: number | null;
}

export interface Lag {
  processing: number;
  commits: number;
}

export interface Records {
  processed: number;
  duplicates: number;
  lost: number;
  lost_by_reset: number;
  skipped_at_start: number;
  lag: Lag;
  peak_lag: Lag;
  is_peak_sampled: boolean;
  loads: {
    consumer: string;
    is_running: boolean;
    rate: number;
    busy_percent: number;
    processed: number;
    lag: Lag;
  }[];
  load_spread: number;
  no_progress: { since_ms: number; redeliveries: number; partitions: Partitions } | null;
}

export interface Commits {
  accepted: number;
  refused: number;
  withheld: number;
  unanswered: number;
}

export type FindingKind =
  | "no_common_assignor"
  | "setting_refused"
  | "protocol_refused"
  | "duplicate_instance_id"
  | "idle_members"
  | "uneven_load"
  | "unowned_partitions"
  | "assigned_not_subscribed"
  | "poll_interval_exceeded"
  | "heartbeats_stopped"
  | "no_progress"
  | "rebalance_loop"
  | "commit_refused";

export interface Evidence {
  text: string;
  step: number | null;
  at_ms: number | null;
}

export interface Finding<E = Evidence> {
  kind: FindingKind;
  severity: "error" | "warning" | "note";
  title: string;
  evidence: E[];
  table: { headings: string[]; rows: string[][] } | null;
  advice: string;
  changes: { is_broker: boolean; key: string; value: string | null }[];
}

export interface Rollout {
  event: "scale" | "restart" | "crash_loop";
  started_ms: number;
  finished_ms: number | null;
  done: number;
  total: number;
  waiting_for: string | null;
}

export interface Expectation {
  key: string;
  wanted: number | boolean | string | string[];
  measured: number | boolean | string | string[] | null;
  detail: string | null;
  passed: boolean;
}

export interface Comparison {
  group: string;
  duration_ms: number;
  measure_from_ms: number;
  rows: ComparisonRow[];
}

/** Its figures are `null` if it was not played. */
export interface ComparisonRow {
  strategy: "range" | "roundrobin" | "sticky" | "cooperative-sticky" | "kip-848";
  static: boolean;
  assignor: string | null;
  not_played: string | null;
  changes: string[];
  rebalance_count: number | null;
  moved: number | null;
  fewest_moves: number | null;
  unread_partition_ms: number | null;
  rollout_ms: number | null;
  duplicates: number | null;
  lost: number | null;
  peak_lag: Lag | null;
  partition_spread: number | null;
  load_spread: number | null;
  findings: FindingKind[] | null;
  troubles: string[] | null;
  expectations: Expectation[] | null;
}

// Assignors

export type Assignor =
  "range" | "roundrobin" | "sticky" | "cooperative-sticky" | "uniform" | "server-range";

export interface Layout {
  /** Each topic's number of partitions. */
  topics: Record<string, number>;
  members: readonly LayoutMember[];
  /** For each partition of a topic, the racks of its replicas. */
  replica_racks?: Record<string, readonly (readonly (string | null)[])[]>;
  topic_ids?: Record<string, string>;
}

export interface LayoutMember {
  id: string;
  topics: readonly string[];
  instance_id?: string | null;
  rack?: string | null;
  generation?: number | null;
  owned?: Record<string, readonly number[]> | null;
}

export interface Spread {
  min: number;
  max: number;
}

export interface Assigned {
  assignor: Assignor;
  assignment: Record<string, Partitions>;
  moved: number;
  moves: { topic: string; partition: number; from: string; to: string | null }[];
  spread: Spread;
  spread_by_topic: Record<string, Spread>;
  idle: string[];
  unowned: Partitions;
  rack_locality?: { assigned: number; known: number; local: number };
}

export interface Rebalanced extends Assigned {
  paused: number;
  rounds: number;
}

export interface SideBySide {
  outcomes: Rebalanced[];
  why: string;
  server_outcomes: Rebalanced[];
}

// Bytes

export interface DecodeOptions {
  /** How the bytes are written, such as `"hex"` or `"base64"`, if that is not to be worked out. */
  form?: string;
  /** What every frame is. A reply is named with its version, as in `"JoinGroup:5"`. */
  as?: "request" | "subscription" | "assignment" | "user-data" | `${string}:${number}`;
  /** Gives each field an `explanation`. */
  explain?: boolean;
}

export interface Decoded {
  form: string;
  has_dates: boolean;
  notes: string[];
  frames: Frame[];
}

export interface Reading {
  api: string | null;
  version: number | null;
  direction: Direction | null;
}

export interface Frame extends Reading {
  correlation_id: number | null;
  length: number;
  line: number | null;
  packet: number | null;
  at_us: number | null;
  connection: number | null;
  source: string | null;
  destination: string | null;
  basis: "chosen" | "header" | "paired" | "shape" | "closest";
  request: number | null;
  alternatives: Reading[];
  size_added: boolean;
  problems: { offset: number; path: string; message: string }[];
  diagnoses: string[];
  /** In byte order, with no gap or overlap. */
  fields: Field[];
}

export interface Field {
  path: string;
  offset: number;
  length: number;
  /** Raw bytes are hex. An integer that a number cannot hold exactly is a bigint. */
  value: string | number | bigint | boolean | null;
  /** Of an API key or an error code. */
  name?: string;
  encoding: string;
  explanation?: string;
}

// Incidents

export interface ExplainOptions {
  /** In place of the group that rebalanced most. */
  group?: string;
  /** Replaces the names of groups, topics, hosts, clients and inputs in the result. */
  anonymise?: boolean;
}

/** Where an input shows something. */
export interface Place {
  input: number;
  packet?: number;
  line?: number;
}

export interface Handover {
  from: string | null;
  to: string;
  partitions: Partitions;
  place: Place | null;
}

export interface ExplainedRebalance extends Omit<Rebalance, "generation" | "members"> {
  generation: number | null;
  members: string[] | null;
  members_seen: string[];
  member_count: number | null;
  moves: Handover[] | null;
  assigned: Handover[];
  /** The keys that are `null` because the input does not show them. */
  unknown: string[];
  places: Record<"started" | "joined" | "completed" | "waited_for", Place | null>;
}

export interface Opening {
  started_ms: number | null;
  seen_ms: number | null;
  cause: Cause;
  trigger: string | null;
  place: Place | null;
}

export interface Explanation {
  group: string | null;
  groups: { name: string | null; rebalances: number }[];
  inputs: { name: string; kind: "capture" | "bytes" | "text" | "trace"; read_as: string }[];
  began_unix_ms: number | null;
  rebalances: ExplainedRebalance[];
  emptied: (Opening & { generation: number | null })[];
  in_progress: (Opening & { waiting_for: string[] | null }) | null;
  errors: (Omit<ErrorReply, "at_ms"> & { at_ms: number | null; place: Place | null })[];
  assignment: Record<string, Partitions | null>;
  names: Record<string, string>;
  totals: Totals;
  commits: Commits;
  findings: Finding<Evidence & { place: Place | null }>[];
  layouts: Table[];
  notes: string[];
}

/** A group as `kafka-consumer-groups`, `rpk` or `kcat` printed it. */
export interface Table {
  input: number;
  line: number;
  group: string | null;
  state: string | null;
  rebalancing: boolean;
  partial: boolean;
  assignor: string | null;
  kip848: boolean | null;
  coordinator: number | null;
  group_epoch: number | null;
  target_epoch: number | null;
  member_count: number | null;
  topics: Record<string, number>;
  counted_topics: string[];
  members: TableMember[];
  offsets: TableOffset[];
}

export interface TableMember {
  line: number;
  member_id: string;
  instance_id: string | null;
  client_id: string | null;
  host: string | null;
  partition_count: number | null;
  assignment: Partitions | null;
  epoch: number | null;
  target: Partitions | null;
  upgraded: boolean | null;
}

export interface TableOffset {
  line: number;
  topic: string;
  partition: number;
  committed: number | bigint | null;
  end: number | bigint | null;
  lag: number | bigint | null;
  owner: string | null;
  unowned: boolean;
}

/** Plays a scenario with `kind = "schemes"`: one Aeron stream, shared among workers in four ways. */
export function schemes(scenario: string | object, options?: { messages?: boolean }): Schemes;

export type SchemeName = "broadcast" | "static" | "coordinated" | "replicated";

export interface Schemes {
  kind: "schemes";
  duration_ms: number;
  archive: boolean;
  sent: number;
  schemes: {
    scheme: SchemeName;
    /** Whether it is a model of guarantees, and not of a protocol. */
    model: boolean;
    not_played: string | null;
    outcome: SchemeOutcome | null;
  }[];
  caveats: string[];
  /** Only if they were asked for. A message's number is its index. */
  messages?: AeronMessage[];
}

export interface SchemeOutcome {
  processed: number;
  duplicates: number;
  lost: number;
  waiting: number;
  out_of_order: number;
  stalled_ms: number;
  longest_wait_ms: number;
  adding: string;
  workers: Record<string, { processed: number; shards: number[] }>;
  shards: { readers: string[]; duplicates: number; lost: number; stalled_ms: number }[];
  moments: { at_ms: number; kind: string; text: string }[];
}

export interface AeronMessage {
  sent_ms: number;
  key: number;
  shard: number;
  payload: number;
  frames: number;
  padding: number;
  recording: number;
  position: number;
  schemes: Partial<Record<SchemeName, { fate: Fate; by: string[]; at_ms: number[] }>>;
}

export type Fate = "once" | "late" | "out_of_order" | "repeated" | "waiting" | "lost";
