import { test } from "node:test";

import { withScene } from "./scene.mjs";

/**
 * Declares a test whose cases run side by side, since they mostly wait for timers. They share the
 * server that `withCluster` starts. Each case is `[name, body(scene, server)]`.
 */
export function together(name, withCluster, cases) {
  test(name, { concurrency: true }, (t) =>
    withCluster(async (server) => {
      const run = (body) => withScene(server, (scene) => body(scene, server));
      await Promise.all(cases.map(([name, body]) => t.test(name, () => run(body))));
    }),
  );
}
