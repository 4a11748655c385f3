import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { ticketsCsv } from "./support/tickets.js";

test.for(["drop/a.csv.txt", "a.csv.bak", "drop/a.csv.filepart"])(
  "`run` loads the sample %s after `init`",
  async (name) => {
    const { headrace } = workspace({ [name]: ticketsCsv([1]) });
    expect((await headrace("init", name)).code).toBe(0);
    expect(await headrace("run", "--json")).toMatchObject({ code: 0, lines: [{ status: "loaded" }] });
  },
);
