// What every command does before it starts work: it checks its flags, config and servers, and imports little.
import { expect, test } from "vitest";
import { headrace, NO_REDIS, workspace } from "./support/headrace.js";
import { ticketsCsv, ticketsProject } from "./support/tickets.js";

test.for([
  ["run --config none.yaml", "none.yaml"],
  ["run --contract tickets.yaml", "add --input and --output"],
  ["run --contract broken.yaml --input in --output out", "broken.yaml"],
  ["run --contract tickets.yaml --input nowhere --output out", "nowhere"],
  ["run --contract tickets.yaml --input in --output s3://lake/out", "127.0.0.1"],
  ["run --dataset ticket", "Choose from: tickets"],
  ["run --concurrency 0", "from 1 to 1000"],
  ["run --bogus", "unknown option '--bogus'"],
  ["check none.csv --contract tickets.yaml", "none.csv"],
  ["produce", `Cannot reach Redis at ${NO_REDIS}`],
  ["produce --every 30", "such as 30s"],
  ["produce --listen 4781", "HEADRACE_EVENTS_TOKEN"],
  ["work", `Cannot reach Redis at ${NO_REDIS}`],
  ["dlq list", "With --no-queue"],
  ["dlq list --since 2026-02-30", "a date"],
  ["dlq replay", "ids, --code, --since or --all"],
  ["dlq replay --all --max-bad 5% --no-queue", "name each by its id"],
])("`%s` exits 2 with one line that says what to fix", async ([command, advice]) => {
  const { headrace } = workspace({ ...ticketsProject(), "broken.yaml": "tables: [", "in/a.csv": ticketsCsv([1]) });
  const result = await headrace(...command.split(" "));
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/^headrace: .*\n$/) });
  expect(result.stderr).toContain(advice);
});

test("an invalid REDIS_URL stops only the commands that need a queue, and is not printed", async () => {
  const { folder } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
  const options = { cwd: folder, env: { REDIS_URL: "unix:hunter2" } };
  expect((await headrace(["run"], options)).code).toBe(0);
  const { code, stderr } = await headrace(["produce"], options);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^headrace: REDIS_URL must be a URL(?!.*hunter2).*\n$/)]);
});

test("a worker does not start if its scratch folder is not writable", async () => {
  const { folder } = workspace({ ...ticketsProject(), "in/a.csv": "" });
  const result = await headrace(["work"], { cwd: folder, env: { TMPDIR: `${folder}/tickets.yaml` } });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/^headrace: .*TMPDIR.*\n$/) });
});

test("--help imports no library except the flag parser", async () => {
  // The build joins some libraries to the command, and names each of their modules in a comment.
  const logImports = `import { registerHooks } from "node:module";
    registerHooks({ load(url, context, next) {
      const loaded = next(url, context);
      console.error(url, ...(String(loaded.source).match(/^.. [.].*/gm) ?? []));
      return loaded;
    } });`;
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(logImports)}` };
  const { code, stdout, stderr } = await headrace(["run", "--help"], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("Examples:")]);
  expect(new Set(stderr.match(/(?<=node_modules\/)[^/]+/g))).toEqual(new Set(["commander"]));
});
