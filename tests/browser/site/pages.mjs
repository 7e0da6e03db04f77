// Pages of a writer's own, with widgets in them.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { serveFiles, setting } from "../servers.mjs";

export const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";

export const example = (name) =>
  readFileSync(new URL(`../../../static/examples/${name}`, import.meta.url), "utf8");

/** A directory that goes when the tests end. */
export function scratch() {
  const dir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
  process.once("exit", () => rmSync(dir, { recursive: true }));
  return dir;
}

export const lab = (attributes, text = example("crash.toml")) =>
  `<groupscope-lab ${attributes}><pre>\n${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</pre></groupscope-lab>`;

/** The options of a test whose page has `body` in a 600 px column, under the strict policy. */
export function hostPage(body, { files = {}, policy = POLICY, ...options } = {}) {
  const serve = () => {
    const dir = scratch();
    const all = {
      "index.html": `<!doctype html><html lang="en"><meta charset="utf-8"><title>A post</title>
        <link rel="icon" href="groupscope/favicon.svg"><link rel="stylesheet" href="host.css">
        <script src="groupscope/embed.js"></script><main><h1>A post</h1>${body}</main>`,
      "host.css": `main { max-width: 600px; margin: auto; text-transform: uppercase; letter-spacing: 3px }
        button { display: none } .night { color: oklch(90% 0 0); background: #111 } .far { margin-top: 3000px }`,
      ...files,
    };
    for (const [name, contents] of Object.entries(all))
      writeFileSync(path.join(dir, name), contents);
    const directories = { "/blog/": dir, "/blog/groupscope/": setting("GROUPSCOPE_SITE") };
    return serveFiles(directories, { "content-security-policy": policy });
  };
  return { serve, ...options };
}

/** Scrolls to the widget, and waits until it has drawn. */
export async function shown(page, nth = 0) {
  const widget = page.locator("groupscope-lab").nth(nth);
  await widget.scrollIntoViewIfNeeded();
  await widget.locator(".lab > :not(.loading)").waitFor();
  return widget;
}

export const title = (scope) => scope.locator(".story h2").innerText();
export const titled = (scope, name) => scope.getByRole("heading", { name, exact: true }).waitFor();
export const themed = (widget, theme) => widget.locator(`.app[data-theme=${theme}]`).waitFor();
