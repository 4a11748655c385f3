// Runs the commands of the README and the tutorials as a reader would type them, and checks every link in the docs.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { NO_REDIS, workspace } from "./support/headrace.js";

const ROOT = path.join(import.meta.dirname, "..");
const PAGES = fs.globSync(["*.md", "docs/**/*.md", "examples/*.md"], { cwd: ROOT });
const TUTORIALS = ["README.md", "docs/getting-started.md", "docs/deliveries.md"];

/** These install packages from the network or run this suite. Every other command in a tutorial is run. */
const SKIPPED_COMMANDS = ["npm start", "npm test", 'npm install -g "$(npm pack --silent)"'];

/** A page puts this after a command that is meant to fail. */
const SHOW_EXIT_STATUS = "echo $?";

const FENCED_BLOCK = /^```(?<language>\w*)\n(?<body>.*?)^```$/gms;
/** One line, or a line and its here-document. */
const SHELL_COMMAND = /^.*<<'(\w+)'\n[^]*?^\1$|^.+$/gm;

const readPage = (page) => fs.readFileSync(path.join(ROOT, page), "utf8");
const readProse = (page) => readPage(page).replace(FENCED_BLOCK, "");
const withoutComment = (command) => command.replace(/ +# .*/, "");
const withoutElapsedTime = (output) => output.replace(/ in \d+\.\d s\.$/gm, " in some seconds.");

/** An `sh` block holds only commands. In a `console` block, each command follows a `$` and is followed by its stdout. */
function parseBlock({ language, body }) {
  if (language === "yaml") return [];
  if (language === "sh") return body.match(SHELL_COMMAND).map((command) => ({ command }));
  if (language !== "console" || !body.startsWith("$ ")) throw new Error(`Cannot tell how to run this block:\n${body}`);
  return Array.from(body.matchAll(/^\$ (?<command>.*)\n(?<stdout>(?:(?!\$ ).*\n)*)/gm), ({ groups }) => groups);
}

function readSteps(page) {
  return Array.from(readPage(page).matchAll(FENCED_BLOCK)).flatMap(({ groups }) => parseBlock(groups));
}

/** Runs the commands in one shell, so that `cd` and `$?` carry over. Resolves to each one's stdout and exit status. */
async function runInShell(commands) {
  const { folder: bin } = workspace();
  fs.symlinkSync(path.join(ROOT, "bin/headrace.js"), path.join(bin, "headrace"));
  fs.symlinkSync(process.execPath, path.join(bin, "node"));
  const env = {
    ...process.env,
    PATH: bin + path.delimiter + process.env.PATH,
    TMPDIR: workspace().folder,
    REDIS_URL: NO_REDIS,
    NO_COLOR: "1",
    FORCE_COLOR: undefined,
  };
  // This prints a command's exit status between two NUL bytes, and then restores `$?`.
  const printStatus = String.raw`status=$?; printf '\000%s\000' $status; (exit $status)`;
  const script = `${commands.map((command) => `${command}\n${printStatus}\n`).join("")}exit 0`;
  // A page may copy the examples, as a reader in the repository's root would.
  const { folder: cwd } = workspace();
  fs.symlinkSync(path.join(ROOT, "examples"), path.join(cwd, "examples"));
  const { stdout, stderr } = await promisify(execFile)("sh", ["-c", script], { cwd, env });
  const parts = stdout.split("\0");
  const results = commands.map((_, index) => ({ stdout: parts[2 * index], status: Number(parts[2 * index + 1]) }));
  return { results, stderr };
}

describe("commands", () => {
  test.each(TUTORIALS)("in %s run as written, and print what the page shows", async (page) => {
    expect(readProse(page), "An indented block would not be run").not.toMatch(/^(?: {4}| +```)/m);
    const steps = readSteps(page).filter(({ command }) => !SKIPPED_COMMANDS.includes(withoutComment(command)));
    expect(steps.filter(({ stdout }) => stdout)).not.toEqual([]);

    const { results, stderr } = await runInShell(steps.map(({ command }) => command));
    for (const [index, { command, stdout }] of steps.entries()) {
      const result = results[index];
      if (steps[index + 1]?.command !== SHOW_EXIT_STATUS) expect(result.status, `${command}\n${stderr}`).toBe(0);
      if (stdout === undefined) continue;
      expect.soft(withoutElapsedTime(result.stdout), command).toBe(withoutElapsedTime(stdout));
    }
  });

  test("that are skipped are still in a tutorial", () => {
    const commands = TUTORIALS.flatMap(readSteps).map(({ command }) => withoutComment(command));
    expect(commands).toEqual(expect.arrayContaining(SKIPPED_COMMANDS));
  });
});

/** The anchors that GitHub gives a page's headings. It numbers a heading that repeats an earlier one. */
function readAnchors(page) {
  const slugs = Array.from(readProse(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

function readRelativeLinks(page) {
  const prose = readProse(page).replace(/`[^`\n]*`/g, "code");
  return Array.from(prose.matchAll(/\]\(([^)]*)\)/g), ([, link]) => link).filter((link) => !/^\w+:/.test(link));
}

function linkResolves(page, link) {
  const [file, anchor] = link.split("#");
  const target = file === "" ? page : path.join(path.dirname(page), file);
  return fs.existsSync(path.join(ROOT, target)) && (anchor === undefined || readAnchors(target).includes(anchor));
}

describe("links", () => {
  test.each(PAGES)("in %s lead to files and headings that exist", (page) => {
    expect(readRelativeLinks(page).filter((link) => !linkResolves(page, link))).toEqual([]);
  });

  test("in the README lead to every page under docs/", () => {
    const pages = PAGES.filter((page) => page.startsWith("docs/"));
    expect(readRelativeLinks("README.md")).toEqual(expect.arrayContaining(pages));
  });
});
