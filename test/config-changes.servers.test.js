// Changes to a config or a contract that would give wrong rows, and what each command says about them.
import { expect, test } from "vitest";
import { parseContract } from "#contract/parse";
import { workspace } from "./support/headrace.js";
import { readSamples } from "./support/metrics.js";
import { describeWithServers, freePort, freshBucket, privateRedis, s3 } from "./support/servers.js";
import { ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

/** Asserts that `status` has only this trouble, and that `doctor` fails one check with the same message. */
async function expectTrouble(headrace, code, check, advice) {
  const [status, doctor] = await Promise.all(
    ["status", "doctor"].map((name) => headrace(name, "--no-queue", "--json")),
  );
  expect(status).toMatchObject({
    code: 1,
    lines: [{ troubles: [{ code, message: expect.stringContaining(advice) }] }],
  });
  const { message } = status.lines[0].troubles[0];
  expect(doctor.lines.filter((line) => line.status === "failed")).toMatchObject([{ check, message }]);
}

test("a contract that is edited without a new revision makes its dataset unhealthy", async () => {
  const { headrace, write } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
  await headrace("run");
  write({ "tickets.yaml": ticketsContract({ delivery: "replace" }) });
  await expectTrouble(headrace, "contract_refused", "contract", "`revision: ");
});

describeWithServers("the fleet", () => {
  test("stops producing once a newer revision is registered, until the old rules get a higher one", async () => {
    const { url } = await privateRedis();
    const { start, headrace, write } = workspace({ ...ticketsProject({ queue: { url } }), "in/a.txt": "" });
    const port = String(await freePort());
    const producer = start("produce", "--every", "100ms", "--metrics-port", port);
    await producer.logged(({ event }) => event === "dataset_produced");
    write({ "tickets.yaml": ticketsContract({ revision: 1, delivery: "replace" }) });
    await headrace("produce");
    expect((await producer.logged(({ event }) => event === "dataset_failed")).message).toContain("`revision: 2`");
    await expect
      .poll(() => readSamples(fetch(`http://127.0.0.1:${port}/metrics`)), { timeout: 60_000 })
      .toMatchObject({
        'headrace_old_revision{dataset="tickets"}': 1,
        'headrace_shifted_input{dataset="tickets"}': 0,
        'headrace_unread_files{dataset="tickets"}': 1,
      });
    producer.child.kill();

    const datasets = [{ contract: "tickets.yaml", input: "in", exclude: ["*.txt"] }];
    write(ticketsProject({ queue: { url }, datasets }));
    expect(await headrace("produce")).toMatchObject({ code: 2, stderr: expect.stringContaining("`revision: 2`") });
    await expectTrouble(headrace, "old_revision", "contract", "`revision: 2`");
    write({ "tickets.yaml": ticketsContract({ revision: 2 }) });
    expect([(await headrace("produce")).code, (await headrace("status")).code]).toEqual([0, 0]);
  });

  test("refuses an input that is pointed one folder up", async () => {
    const [Bucket, { url }] = await Promise.all([freshBucket({ versioned: true }), privateRedis()]);
    await s3.putObject({ Bucket, Key: "raw/x/a.csv", Body: ticketsCsv([1]) });
    const projectAt = (prefix) => ticketsProject({ input: `s3://${Bucket}/${prefix}`, queue: { url } });
    const { headrace, write } = workspace(projectAt("raw/x"));
    await headrace("run");
    write(projectAt("raw"));
    expect(await headrace("produce")).toMatchObject({ code: 2, stderr: expect.stringContaining("Set `input` back") });
    await expectTrouble(headrace, "shifted_input", "input", `was s3://${Bucket}/raw/x,`);
  });

  test("counts a file whose name is not read once, however many versions it has", async () => {
    const Bucket = await freshBucket({ versioned: true });
    for (const id of [1, 2]) await s3.putObject({ Bucket, Key: "raw/a.txt", Body: ticketsCsv([id]) });
    const { headrace } = workspace(ticketsProject({ input: `s3://${Bucket}/raw` }));
    expect((await headrace("status", "--no-queue", "--json")).lines).toMatchObject([{ unmatched: 2, unread: 1 }]);
  });
});

test("a snapshot contract needs order_by to be registered, but a registered one keeps loading", async () => {
  const text = JSON.stringify(ticketsContract({ delivery: "snapshot" }));
  const { headrace, write } = workspace({ ...ticketsProject(), "tickets.yaml": text, "in/a.csv": ticketsCsv([1]) });
  const advice = expect.stringMatching(/`from_path`.*`order_by: arrival`/);
  const contractCheck = async () =>
    (await headrace("doctor", "--no-queue", "--json")).lines.find(({ check }) => check === "contract");
  expect(await headrace("run")).toMatchObject({ code: 2, stderr: advice });
  expect(await contractCheck()).toMatchObject({ status: "failed", message: advice });

  const { sha256 } = parseContract(text, "tickets.yaml");
  const record = { format: 1, version: 1, revision: 0, registered_at: "2026-01-01T00:00:00.000Z", sha256, text };
  write({ "out/_headrace/tickets/contracts/v1/r0.json": JSON.stringify(record) });
  expect(await headrace("run", "--json")).toMatchObject({ code: 0, lines: [{ status: "loaded" }] });
  expect(await contractCheck()).toMatchObject({ status: "ok", message: advice });

  write({ "tickets.yaml": ticketsContract({ revision: 1, delivery: "snapshot", order_by: "arrival" }) });
  expect((await headrace("run")).code).toBe(0);
});
