import { expect, test } from "vitest";
import { findHealthNews, NOTHING_TOLD } from "../src/health-news.ts";

const MINUTE = 60_000;
const trouble = (code, more) => ({ code, message: `${code}.`, ...more });
const letter = (number, minute, more) => ({
  id: `id${number}`,
  key: `${number}.csv`,
  code: "bad_header",
  failedAt: minute * MINUTE,
  ...more,
});

/** Gives a function that observes the dataset at a minute, and returns the types of what is then told. */
function listener({ isWatching = true, kind = "webhook" } = {}) {
  let told = NOTHING_TOLD;
  function see(minute, { troubles = [], deadLetters = [], queued, drift = [], ...more } = {}) {
    if (deadLetters.length > 0) troubles = [...troubles, trouble("dead_letters", { needs: deadLetters[0].needs })];
    const seen = {
      at: minute * MINUTE,
      isWatching,
      has: ["queue"],
      troubles,
      status: { deadLetters, queued, drift },
      ...more,
    };
    const news = findHealthNews(told, seen, { kind, name: "mine", on: ["dead_letter", "unhealthy"] });
    told = news ? JSON.parse(JSON.stringify(news.told)) : told;
    // Seeing the same again must change nothing, or an idle monitor would keep writing.
    expect(findHealthNews(told, seen, { kind, name: "mine", on: [] })).toBeUndefined();
    see.all.push(...(news?.contents ?? []));
    return news?.contents.map(({ type }) => type).join() ?? "";
  }
  return Object.assign(see, { all: [] });
}

test("a thousand dead letters that trickle in make one small message", () => {
  const see = listener({ kind: "slack" });
  const deadLetters = [];
  for (let minute = 1; minute <= 20; minute++) {
    if (minute <= 10) for (let count = 0; count < 100; count++) deadLetters.push(letter(deadLetters.length, minute));
    expect(see(minute, { deadLetters })).toBe(minute === 13 ? "dead_letter" : "");
  }
  expect(see.all).toMatchObject([{ data: { count: 1000, open: 1000, by_code: { bad_header: 1000 } } }]);
  expect(JSON.stringify(see.all).length).toBeLessThan(2500);
  expect(see(31)).toBe("recovered");
});

test("dead letters that never stop are told every quarter of an hour, each once", () => {
  const see = listener();
  const deadLetters = [];
  for (let minute = 1; minute <= 32; minute++) {
    deadLetters.push(letter(minute, minute));
    see(minute, { deadLetters });
  }
  expect(see.all.map(({ type, data }) => [type, data.count].join(" "))).toEqual([
    "dead_letter 16",
    "unhealthy 1",
    "dead_letter 16",
  ]);
});

test("a command tells of a dead letter at once, and again only if its code changes", () => {
  const see = listener({ isWatching: false });
  expect(see(1, { deadLetters: [letter(1, 1)] })).toBe("dead_letter,unhealthy");
  expect(see(2, { deadLetters: [letter(1, 2)] })).toBe("");
  expect(see(3, { deadLetters: [letter(1, 3, { code: "bad_footer" })] })).toBe("dead_letter");
});

test("a dead letter that is back in the queue is not over until it has loaded", () => {
  const see = listener();
  const queued = new Set(["id1"]);
  expect(see(5, { deadLetters: [letter(1, 1)] })).toBe("dead_letter,unhealthy");
  expect([see(6, { queued }), see(100, { queued }), see(110, { deadLetters: [letter(1, 101)] })]).toEqual(["", "", ""]);
  expect([see(111, { queued }), see(112, { queued: new Set(["id2"]) })]).toEqual(["", "recovered"]);
});

test("a trouble that flaps is told twice, and is over once it has stayed away for an hour", () => {
  const see = listener();
  for (let minute = 1; minute <= 200; minute++) see(minute, { troubles: minute % 2 ? [trouble("stale")] : [] });
  expect(see.all.map(({ type }) => type)).toEqual(["unhealthy", "recovered", "unhealthy"]);
  expect([see(259), see(260)]).toEqual(["", "recovered"]);
  expect([see(400, { troubles: [trouble("stale")] }), see(401)]).toEqual(["unhealthy", "recovered"]);
});

test("a second trouble is told, and more of one code waits its turn", () => {
  const see = listener();
  const troubles = [trouble("stale")];
  see(1, { troubles });
  troubles.push(trouble("missing_period", { subject: "2026-03-09" }));
  expect(see(2, { troubles })).toBe("unhealthy");
  expect(see.all[1].data.troubles).toMatchObject([
    { subject: "2026-03-09", new: true },
    { code: "stale", new: false },
  ]);
  troubles.push(trouble("missing_period", { subject: "2026-03-10" }));
  expect([see(3, { troubles }), see(17, { troubles }), see(18, { troubles: troubles.slice(1) })]).toEqual([
    "",
    "unhealthy",
    "",
  ]);
});

test("what an observer cannot see is not taken to be over", () => {
  const see = listener({ isWatching: false });
  const deadLetters = [letter(1, 1, { needs: "queue" })];
  expect(see(1, { deadLetters })).toBe("dead_letter,unhealthy");
  expect([see(2, { has: [] }), see(200, { has: [] }), see(201, { deadLetters })]).toEqual(["", "", ""]);
  expect(see(202, { status: undefined, troubles: [trouble("unreadable")] })).toBe("unhealthy");
  expect(see(203, { deadLetters })).toBe("");
});

test("an observation that a later one has overtaken is ignored", () => {
  const see = listener();
  expect([see(2, { troubles: [trouble("stale")] }), see(1)]).toEqual(["unhealthy", ""]);
});

test("a receiver hears that another is down, but not that it is itself", () => {
  const see = listener();
  expect(see(1, { troubles: [trouble("undelivered", { subject: "mine" })] })).toBe("");
  expect(see(2, { troubles: [trouble("undelivered", { subject: "other" })] })).toBe("unhealthy");
});

test("drift names a field only if it looks like a column", () => {
  const see = listener();
  const fields = ["Rabatt für Kunde", "items[].line2", "ann@example.com", "4111111111111111", "GB29NWBK6016"];
  const drift = fields.map((field, id) => ({ id: String(id), field, key: "a.json", load: null }));
  expect([see(1, { drift }), see(100, { drift })]).toEqual(["drift", ""]);
  expect(see.all[0].data.fields.map(({ field }) => field)).toEqual([...fields.slice(0, 2), null, null, null]);
  expect([see(101), see(102, { drift })]).toEqual(["", "drift"]);
});
