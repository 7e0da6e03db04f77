// Starts the browsers that `cargo xtask` has found.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";

import { chromium, firefox } from "playwright-core";

import { setting } from "./servers.mjs";

const DISABLED_FEATURES = [
  // Each profile would load the address bar's two popups, which cost more than most tests.
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxPopup",
  // Playwright turns these off, but Chromium heeds only the last list that it is given.
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "BlockOriginHeaderModificationOnRedirect",
  "DestroyProfileOnBrowserClose",
  "DialMediaRouteProvider",
  "GlobalMediaControls",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "ThirdPartyStoragePartitioning",
  "Translate",
];

export function launchFirefox(colorScheme, reducedMotion) {
  const firefoxUserPrefs = {
    "layout.css.prefers-color-scheme.content-override": colorScheme === "dark" ? 0 : 1,
    "ui.prefersReducedMotion": reducedMotion === "reduce" ? 1 : 0,
  };
  const executablePath = setting("GROUPSCOPE_FIREFOX");
  return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs });
}

export function launchChromium() {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((dir) => path.join(dir, "chromium"));
  const executablePath = process.env.GROUPSCOPE_CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "install chromium, or set GROUPSCOPE_CHROMIUM to its path");
  const args = JSON.parse(readFileSync(new URL("chromium-flags.json", import.meta.url), "utf8"));
  args.push(`--disable-features=${DISABLED_FEATURES}`);
  // Chromium will not start as root with its sandbox on.
  return chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
}
