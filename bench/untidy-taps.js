// The taps as other feeds would write them. Each generator rewrites the lines of the clean file.

import { plainTaps, TAP_COLUMNS } from "./data/taps.js";

const NAMES = Object.keys(TAP_COLUMNS);

/** `formatLine` takes a tap as an object of texts. */
function rewritten(formatLine, header = `${NAMES.join()}\n`) {
  return function* (count) {
    yield header;
    for (const line of plainTaps(count).drop(1))
      yield `${formatLine(
        Object.fromEntries(
          line
            .trimEnd()
            .split(",")
            .map((cell, at) => [NAMES[at], cell]),
        ),
      )}\n`;
  };
}

const withCell = (name, format) => rewritten((tap) => Object.values({ ...tap, [name]: format(tap[name]) }).join());

export const jsonTaps = rewritten((tap) => JSON.stringify({ ...tap, fare_cents: Number(tap.fare_cents) }), "");

/** A million is added to each fare, so that all have separators. */
export const tapsWithThousands = withCell("fare_cents", (cents) => `"1,000,${cents.padStart(3, "0")}"`);

export const tapsWithUnits = withCell("fare_cents", (cents) => `${cents} ct`);

export const tapsWithLowerCaseCards = withCell("card_id", (card) => card.toLowerCase());
