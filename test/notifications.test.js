import fs from "node:fs";
import { expect, test } from "vitest";
import { headrace, workspace } from "./support/headrace.js";
import { startReceiver, URL_TOKEN } from "./support/receiver.js";
import { heldTicketsCsv, ticketsContract, ticketsProject } from "./support/tickets.js";

test("run tells of what it did and of its own failure, and doctor sends a test", async () => {
  const [slack, hook] = [await startReceiver(), await startReceiver(500)];
  const { folder, write } = workspace({
    ...ticketsProject({
      notify: [{ slack: "${SLACK_URL}" }, { webhook: "${HOOK_URL}", secret: "${SECRET}", on: ["published"] }],
    }),
    "in/good.csv": "id,status,priority\n1,open,s3cret\n",
    "in/bad.csv": heldTicketsCsv([2]),
  });
  const env = { SLACK_URL: slack.url, HOOK_URL: hook.url, SECRET: "whsec_c2lnbmluZy1rZXk=" };
  const results = [];
  const command = async (...args) => results[results.push(await headrace(args, { cwd: folder, env })) - 1];
  const headlines = () => slack.accepted.splice(0).map(({ text }) => text);

  const { logs } = await command("run");
  expect(logs).toContainEqual(expect.objectContaining({ event: "notification_failed", receiver: "HOOK_URL" }));
  expect(JSON.stringify(slack.accepted)).not.toMatch(/held|s3cret/);
  expect(headlines()).toContain("tickets has 1 new dead letter: 1 too_many_bad_records.");
  expect(JSON.parse(hook.requests[0].body)).toMatchObject({ type: "published", data: { added_count: 1 } });

  const doctor = await command("doctor", "--no-queue", "--send-test", "--json");
  expect(doctor.lines.filter(({ check }) => check === "notify").map(({ message }) => message)).toEqual([
    "SLACK_URL accepted a test.",
    "HOOK_URL did not accept a test. It answered 500 Internal Server Error.",
  ]);
  expect(headlines()).toEqual(["This is a test of Headrace's notifications to SLACK_URL."]);

  // The contract changes with no new revision, and then the output goes.
  write({ "tickets.yaml": ticketsContract({ statuses: ["open", "held"] }) });
  expect((await command("run")).code).toBe(2);
  fs.rmSync(`${folder}/out`, { recursive: true });
  write({ out: "A file is in the folder's place." });
  await command("run");
  expect(headlines()).toEqual([
    "tickets is unhealthy: contract_refused, dead_letters.",
    "tickets is unhealthy: output_unavailable.",
  ]);
  expect(JSON.stringify(results)).not.toMatch(new RegExp(`${URL_TOKEN}|c2lnbmluZy`));
});
