import { isoSeconds, money, seededRandom, START } from "./random.js";

const DAY_MS = 86_400_000;

/** Each kind is used for ten columns, and has a contract type, a DuckDB type and a cell generator. */
const KINDS = [
  [{ type: "int32" }, "INTEGER", ({ below }) => below(1000)],
  [{ type: "int64" }, "BIGINT", ({ below }) => below(2e9) - 1e9],
  [{ type: "decimal", scale: 2 }, "DECIMAL(18,2)", ({ below }) => money(below(1e6))],
  [{ type: "double" }, "DOUBLE", ({ below }) => below(1e8) / 1e4],
  [{ type: "boolean" }, "BOOLEAN", ({ below }) => below(2) === 0],
  [{ type: "date" }, "DATE", ({ below }) => isoSeconds(START - DAY_MS * below(1000)).slice(0, 10)],
  [{ type: "timestamp" }, "TIMESTAMPTZ", ({ below }) => isoSeconds(START - 1000 * below(3e7))],
  [{ type: "string" }, "VARCHAR", ({ pick }) => pick(["open", "closed", "pending", "archived"])],
  [{ type: "string" }, "VARCHAR", ({ below }) => `group-${below(500)}`],
  [{ type: "string" }, "VARCHAR", ({ below }) => below(2 ** 32).toString(16)],
];

export const WIDE_COLUMNS = Array.from({ length: 100 }, (_, index) => {
  const [options, sqlType, cell] = KINDS[index % KINDS.length];
  return { name: `c${index}`, options, sqlType, cell };
});

/** One cell in ten is empty. */
export function* wideLines(count) {
  const random = seededRandom(3);
  yield `${WIDE_COLUMNS.map(({ name }) => name).join()}\n`;
  for (let index = 0; index < count; index++) {
    yield `${WIDE_COLUMNS.map(({ cell }) => (random.below(10) === 0 ? "" : cell(random))).join()}\n`;
  }
}
