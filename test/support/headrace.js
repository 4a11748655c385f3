// Runs the built command as a user would. Every process and folder that a test creates here is removed with that test.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished } from "vitest";
import YAML from "yaml";
import { tools } from "../../infra/tools.js";

const BIN = path.resolve(import.meta.dirname, "../../bin/headrace.js");

/**
 * Replaces the default address, where a developer's own Redis may be running. A port that was merely free at the start
 * could later be given to another test's server, but port 1 never is.
 */
export const NO_REDIS = "redis://127.0.0.1:1";

function parseJsonLines(text) {
  const completeLines = text.split("\n").slice(0, -1);
  return completeLines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

/** Starts a process and collects its `output`. `waitFor(find)` resolves to the first truthy result of `find()`. */
function spawnAndCollect(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, NO_COLOR: "1", FORCE_COLOR: undefined, REDIS_URL: NO_REDIS, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  const events = new EventEmitter();
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      output[stream] += chunk;
      events.emit("output");
    });
  }
  const exitCode = once(child, "close").then(([code, signal]) => code ?? signal);

  async function waitFor(find) {
    let hasExited = false;
    while (!find()) {
      if (hasExited)
        throw new Error(`The command exited without the expected output:\n${output.stdout}${output.stderr}`);
      hasExited = await Promise.race([exitCode.then(() => true), once(events, "output").then(() => false)]);
    }
    return find();
  }
  return { child, output, exitCode, waitFor };
}

/**
 * Starts the command. `logged(matches)` resolves to the first log line that matches. `ended` resolves to
 * `{ code, stdout, stderr, lines, logs }`, where `lines` and `logs` are the parsed JSON lines of stdout and stderr.
 */
export function start(args, options) {
  const { child, output, exitCode, waitFor } = spawnAndCollect(process.execPath, [BIN, ...args], options);
  return {
    child,
    logged: (matches) => waitFor(() => parseJsonLines(output.stderr).find(matches)),
    ended: exitCode.then((code) => ({
      code,
      ...output,
      lines: parseJsonLines(output.stdout),
      logs: parseJsonLines(output.stderr),
    })),
  };
}

/**
 * Starts the command on a pseudo-terminal, through util-linux's `script`. `printed(text)` resolves to the screen once
 * the text is on it, `type(keys)` presses keys, and `ended` resolves to `{ code, screen }`.
 */
export function startOnTerminal(args, { cwd }) {
  const words = [process.execPath, BIN, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  const [script] = tools.script();
  const flags = ["--quiet", "--return", "--command", `stty cols 200 rows 50 && exec ${words.join(" ")}`, "/dev/null"];
  const env = { SHELL: "/bin/sh", TERM: "xterm" };
  const { child, output, exitCode, waitFor } = spawnAndCollect(script, flags, { cwd, env });
  const screen = () => stripVTControlCharacters(output.stdout).replaceAll("\r", "");
  return {
    printed: (text) => waitFor(() => screen().includes(text) && screen()),
    type: (keys) => void child.stdin.write(keys),
    ended: exitCode.then((code) => ({ code, screen: screen() })),
  };
}

/** Runs the command and waits for it to exit. */
export function headrace(args, options) {
  return start(args, options).ended;
}

/**
 * Creates a temporary folder with these files, and returns `start` and `headrace` functions that run in it. A file's
 * content is a string, bytes, or an object to be written as YAML.
 */
export function workspace(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "headrace-test-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  // Files are dated half an hour ago. The command waits for a file that was modified in the last two seconds, and
  // `status` reports an old backlog after an hour.
  let modifiedAt = Date.now() / 1000 - 1800;

  /** Each file is renamed into place, so a running command never sees it half written or not yet backdated. */
  function write(newFiles) {
    const temporary = path.join(folder, ".writing");
    for (const [name, content] of Object.entries(newFiles)) {
      const file = path.join(folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(temporary, content.constructor === Object ? YAML.stringify(content) : content);
      fs.utimesSync(temporary, ++modifiedAt, modifiedAt);
      fs.renameSync(temporary, file);
    }
  }
  write(files);
  return {
    folder,
    write,
    start: (...args) => start(args, { cwd: folder }),
    headrace: (...args) => headrace(args, { cwd: folder }),
  };
}
