// A workbook's life in a feed. These tests run with `run` on folders, and with a fleet on a bucket.
import { expect, test } from "vitest";
import { csv, openFeeds, resultOf } from "./support/feeds.js";
import { makeWorkbook } from "./support/workbook.js";

export function workbooksSuite(driver) {
  test("a workbook loads beside its CSV, takes fixed rejects as CSV, and is reloaded from the archive", async () => {
    // The encoding is for CSV, and lacks the Ł that the rejects must keep.
    const contract = { format: "xlsx", encoding: "windows-1252", max_bad: 3, settings: { archive: true } };
    const feeds = await openFeeds(driver, { sales: contract });
    const rows = [
      ["id", "amount"],
      ["a", 1],
      ["Ł", 200],
      ["c", 300],
      ["d", 400],
    ];
    const loaded = await feeds.load({ "sales/a.xlsx": makeWorkbook({ S: rows }), "sales/a.csv": csv("z9") });
    const { load } = resultOf(loaded, "sales/a.xlsx");
    const { stdout } = await feeds.headrace("rejects", load);
    const [header, first, second] = `\uFEFF${stdout.replace("\uFEFF", "")}`.split("\r\n");

    await feeds.load({
      "sales/fixed.csv": `${header}\n${first.replace(",200", ",2")}\n`,
      "sales/a.xlsx": `${header}\n${second.replace(",300", ",3")}\n`,
    });
    await feeds.expectRows({ sales: "a1 c3 Ł2" });
    expect(await feeds.deadLetters()).toEqual([]);

    feeds.revise({ sales: { revision: 1, max: 999 } });
    await feeds.json("reload", load);
    await feeds.expectRows({ sales: "a1 c3 d400 Ł2" });
  });
}
