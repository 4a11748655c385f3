/** A dataset's `expect` and `volume`. */
import type { z } from "zod";
import { timeZone } from "../contract/column-schema.ts";
import type { Contract } from "../contract/contract.ts";
import { captureNames } from "../contract/file-names.ts";
import { hasLooseBatches } from "../contract/zip.ts";
import { refuse } from "../usage-error.ts";
import { integer, listOf, nonEmptyText, oneOf, optional, parsedWith, strictMap } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import type { ExpectConfig, VolumeConfig } from "./config.ts";

const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;

const weekdays = listOf(oneOf(...WEEKDAYS), 1);

const deadline = parsedWith((text) => {
  const [, hours, minutes, zone] = /^(\d\d?):([0-5]\d) +(\S+)$/.exec(text) ?? [];
  const seconds = Number(hours) * 3600 + Number(minutes) * 60;
  if (zone === undefined || seconds > 86_400) return refuse('give a time and its zone, such as "07:00 Europe/London"');
  const problem = timeZone.safeParse(zone).error?.issues[0];
  return problem ? refuse(problem.message) : { seconds, zone };
});

const percentage = parsedWith((text) =>
  Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1] ?? refuse("must be a percentage, such as 50%")),
);

export const expectSchema = strictMap({
  each: nonEmptyText.describe("The capture of the contract's path that holds a file's date, or batch."),
  by: deadline.describe("When a day's file is due, as a time and a zone: 07:00 Europe/London."),
  on: optional(weekdays, "The weekdays of the dates that have a file. Default: all."),
  days_later: optional(integer(0, 31), "How many days after its date a file is due. Default: 0."),
  due_on: optional(weekdays, "A deadline on any other weekday moves to the next of these. Default: all."),
});

export const volumeSchema = strictMap({
  within: percentage.describe("How far a file's records may be from the median, such as 50%."),
  of_last: optional(integer(1, 100), "How many earlier files the median is taken of. Default: 7."),
  per: optional(listOf(nonEmptyText, 1), "Compare only files that share these captures of the contract's path."),
});

export function parseExpect(
  setting: Setting,
  options: z.output<typeof expectSchema>,
  contract: Contract,
): ExpectConfig {
  const { each, by, on = WEEKDAYS, days_later = 0, due_on = WEEKDAYS } = options;
  checkCapture(setting.at("each"), each, contract);
  const numbered = (names: readonly (typeof WEEKDAYS)[number][]): number[] =>
    names.map((name) => WEEKDAYS.indexOf(name));
  return { capture: each, by, on: numbered(on), daysLater: days_later, dueOn: numbered(due_on) };
}

export function parseVolume(
  setting: Setting,
  options: z.output<typeof volumeSchema>,
  contract: Contract,
): VolumeConfig {
  const { within, of_last = 7, per = [] } = options;
  for (const [index, name] of per.entries()) checkCapture(setting.at("per", index), name, contract);
  return { withinPercent: within, ofLast: of_last, per };
}

function checkCapture(setting: Setting, name: string, contract: Contract): void {
  const names = [
    ...(contract.path ? captureNames(contract.path) : []),
    ...(hasLooseBatches(contract) ? ["batch"] : []),
  ];
  if (names.includes(name)) return;
  const advice = names.length > 0 ? `It captures ${names.join(", ")}` : `Give it a path such as "sales_{${name}}.csv"`;
  setting.fail(`the contract captures no {${name}} from a file's name. ${advice}`);
}
