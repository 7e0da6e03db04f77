import { writeLink } from "../link.js";

/** @param {string} text */
const escape = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @param {string} text */
const quote = (text) => `"${escape(text).replaceAll('"', "&quot;")}"`;

/**
 * What to paste into a page to show `place` there.
 * @param {import("../types.js").Place} place
 * @param {string} site Its address, with a slash at the end.
 * @param {Record<string, string>} options As the Embed dialog's form has them.
 */
export async function snippet(place, site, { form, view, theme, step, readonly }) {
  const scenario = (place.scenario ?? "").trimEnd();
  const start =
    step && view !== "compare" ? { step: place.selected || place.step, field: place.field } : {};
  if (form === "iframe") {
    const query = `?view=${view}&theme=${theme}${readonly ? "&readonly" : ""}`;
    const title = view === "schemes" ? "Ways to share an Aeron stream" : "A Kafka consumer group";
    const address = `${site}embed.html${query}#${await writeLink({ scenario, ...start })}`;
    const size = `width="100%" height="${["playground", "schemes"].includes(view) ? 760 : 640}" frameborder="0"`;
    return `<iframe title="${title}" ${size}\n  src=${quote(address)}></iframe>\n`;
  }
  const attributes = Object.entries({ view, theme, ...start })
    .flatMap(([name, value]) => (value ? [`${name}=${quote(value)}`] : []))
    .concat(readonly ? ["readonly"] : []);
  const longestRun = (scenario.match(/`+/g) ?? []).reduce(
    (most, it) => Math.max(most, it.length),
    2,
  );
  const fence = "`".repeat(longestRun + 1);
  const content =
    form === "markdown"
      ? `\n${fence}toml\n${scenario}\n${fence}\n`
      : `<pre>\n${escape(scenario)}\n</pre>`;
  return (
    `<script src=${quote(`${site}embed.js`)}></script>\n\n` +
    `<groupscope-lab ${attributes.join(" ")}>\n${content}\n</groupscope-lab>\n`
  );
}
