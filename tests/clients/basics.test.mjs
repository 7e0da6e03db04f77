import { CLIENTS } from "./harness/commands.mjs";
import { close, kill, loseMember } from "./harness/losing.mjs";
import { withAnyKafka } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";

together(
  "each client produces, forms a group of three and loses a member",
  withAnyKafka,
  CLIENTS.flatMap((client) => [
    [`${client}: the member closes`, (scene) => loseMember(scene, client, close)],
    [`${client}: the member is killed`, (scene) => loseMember(scene, client, kill)],
  ]),
);
