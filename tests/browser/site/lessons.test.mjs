// The course, as a reader takes it. `groupscope lesson` checks what the lessons say.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { assertFitsAndIsAccessible, pageTest } from "../harness.mjs";
import { button, markedBytes, press, scenarioText } from "../page.mjs";
import { titled } from "./pages.mjs";

const INDEX = readFileSync(new URL("../../../static/lessons/index.md", import.meta.url), "utf8");
const NAMES = [...INDEX.matchAll(/\]\(([\w-]+)\.md\)/g)].map(([, name]) => name);

const figure = (page, number) => page.getByRole("group", { name: `Figure ${number}` });
const question = (page, words) => page.locator(".question", { hasText: words });

pageTest("the first lesson, from the landing page to the next", async (page) => {
  await page.getByRole("link", { name: "Take the lessons" }).click();
  await page.getByRole("link", { name: "Start: Finding the coordinator" }).click();
  await titled(figure(page, 1), "a starts");
  await page.keyboard.press("ArrowRight");
  await titled(figure(page, 1), "FindCoordinator request v6");
  await press(page, "checkout");
  await figure(page, 1).locator(".octets mark").first().waitFor();
  assert.equal((await markedBytes(figure(page, 1))).toString("latin1"), "\x09checkout");

  await press(page, "Broker 3");
  await page.getByText("That is not what happens.").waitFor();
  await titled(figure(page, 1), "FindCoordinator request v6");
  await press(page, "Broker 1");
  await titled(figure(page, 1), "JoinGroup request v9");
  await page.reload();
  await page.getByText("1 of 3 answered").waitFor();
  await question(page, "To which broker").getByText("Right.").waitFor();

  await press(page, "An error, NOT_COORDINATOR");
  await press(page, "None");
  await page.getByText("3 of 3 answered").waitFor();
  await figure(page, 2).getByRole("button", { name: "Open in playground" }).click();
  assert.match(await (await scenarioText(page)).inputValue(), /move_coordinator = 2/);
  await page.goBack();
  await page.getByRole("link", { name: "Next: Why JoinGroup is sent twice" }).click();
  await titled(figure(page, 1), "JoinGroup request v5");
  await press(page, "Lessons");
  await page.getByRole("link", { name: "Continue: Why JoinGroup is sent twice" }).waitFor();
});

pageTest("a fix is judged by running it", { path: "./#lessons/storm" }, async (page) => {
  const fix = question(page, "End the storm");
  const attempt = async (key, value) => {
    await fix.getByRole("textbox", { name: key }).fill(value);
    await button(fix, "Run it").click();
  };
  await attempt("session.timeout.ms", "soon");
  await fix.locator(".problem", { hasText: "session.timeout.ms" }).waitFor();
  await attempt("session.timeout.ms", "120000");
  await fix.getByText("Not yet.").waitFor();
  // Not the lesson's own solution.
  await attempt("max.poll.interval.ms", "60000");
  await fix.getByText("Fixed.").waitFor();
  await figure(page, 1).getByText("1 rebalance", { exact: true }).waitFor();
  await press(page, "Start over");
  await page.getByText("0 of 3 answered").waitFor();
});

// Only the release page can show that a lesson calls code that it has not fetched.
pageTest("every lesson shows its figures, and takes its answers", async (page) => {
  assert.ok(NAMES.length >= 12);
  for (const name of NAMES) {
    await page.goto("about:blank");
    await page.goto(`./#lessons/${name}`);
    await page.locator(".question").first().waitFor();
    await page.waitForFunction(() => !document.querySelector(".fetching"));
    const total = await page.evaluate(async () => {
      const until = async (find) => {
        while (!find()) await new Promise((done) => setTimeout(done, 5));
        return find();
      };
      const questions = document.querySelectorAll(".question");
      for (const card of questions) {
        const input = card.querySelector(".typed input");
        input?.setRangeText("12345");
        input?.dispatchEvent(new InputEvent("input", { bubbles: true }));
        await new Promise((done) => setTimeout(done));
        card.querySelector("form button").click();
        (
          await until(() => card.querySelector(".feedback .wrong button, .feedback .right"))
        ).click();
        await until(() => card.matches(".solved"));
      }
      return questions.length;
    });
    await page.getByText(`${total} of ${total} answered`).waitFor();
    assert.deepEqual(await page.getByRole("main").locator(".problem:visible").allInnerTexts(), []);
  }
});

pageTest(
  "a teacher's file is a lesson, and its errors have their line",
  { viewport: { width: 390, height: 844 }, tolerate: /404/ },
  async (page) => {
    const start = "---\nversion: 1\n---\n# Mine\n\n<img src=x onerror=alert(1)>\n\n";
    const scenario = "version = 1\ntopics.t = 1\nevents = [{ at = 0, start = 'z' }]";
    const serve = (name, body) =>
      page.route(`**/lessons/${name}.md`, (route) => route.fulfill({ body }));
    await serve("mine", `${start}\`\`\`toml sequence z event\n${scenario}\n\`\`\`\n`);
    await serve("broken", `${start}[click](javascript:alert(1))\n`);
    await page.goto("./#lessons/mine");
    await titled(page, "z starts");
    await page.getByText("<img src=x onerror=alert(1)>").waitFor();
    await assertFitsAndIsAccessible(page);
    await page.goto("./#lessons/broken");
    await page
      .getByRole("alert")
      .getByText(/line 8: javascript:alert\(1\) is no link/)
      .waitFor();
    await page.goto("./#lessons/missing");
    await page.getByRole("alert").getByText("lessons/missing.md could not be loaded").waitFor();
  },
);
