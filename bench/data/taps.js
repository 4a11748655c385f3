import { isoSeconds, money, quoted, seededRandom, START } from "./random.js";

const FARES = [...Array(6).fill(["ADULT", 290]), ["CHILD", 145], ["SENIOR", 135], ["STUDENT", 200], ["CONCESSION", 0]];

export const TAP_COLUMNS = {
  tapped_at: "timestamp",
  card_id: "string",
  route: "string",
  fare_type: "string",
  status: "string",
  device_id: "string",
  fare_cents: "int64",
};

const HEADER = Object.keys(TAP_COLUMNS);

/** Generates ten fare-card taps a second from two million cards. Each is reported up to half a minute late. */
function* taps(count, seed) {
  const { below, digits, pick } = seededRandom(seed);
  for (let index = 0; index < count; index++) {
    const [fareType, cents] = pick(FARES);
    const status = below(50) === 0 ? pick(["DECLINED", "EXPIRED"]) : "OK";
    const time = isoSeconds(START + 100 * index - below(30_000));
    yield [time, `C${digits(2_000_000, 9)}`, `R${below(200)}`, fareType, status, `DEV-${digits(4000, 5)}`, cents];
  }
}

/** Returns a generator of CSV lines. All formats have the same taps, so that their outputs can be compared. */
function csvGenerator(formatLine, header = `${HEADER.join()}\n`) {
  return function* (count, seed = 0) {
    yield header;
    let record = 0;
    for (const cells of taps(count, seed)) yield formatLine(cells, ++record);
  };
}

export const plainTaps = csvGenerator((cells) => `${cells.join()}\n`);

const quotedLine = (cells) => `${cells.map(quoted).join()}\r\n`;
export const quotedTaps = csvGenerator(quotedLine, quotedLine(HEADER));

export const paddedTaps = csvGenerator((cells) => ` ${cells.join(" , ")} \n`);

/** Every hundredth record has a fare that is not a number. */
export const tapsWithBadRecords = csvGenerator(
  (cells, record) => `${(record % 100 === 0 ? cells.with(6, "n/a") : cells).join()}\n`,
);

/** A German spreadsheet would save them like this: in Berlin summer time, and euros with a decimal comma. */
export const localTaps = csvGenerator(
  (cells) => {
    const [year, month, day, time] = isoSeconds(Date.parse(cells[0]) + 7_200_000).split(/[-TZ]/);
    return `${[`${day}.${month}.${year} ${time}`, ...cells.slice(1, 6), money(cells[6]).replace(".", ",")].join(";")}\n`;
  },
  `${HEADER.with(6, "fare").join(";")}\n`,
);
