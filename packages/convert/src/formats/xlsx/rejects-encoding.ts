// A contract that reads both workbooks and CSV may have an encoding that lacks some of a workbook's characters. A
// workbook's rejects are then written in UTF-8, and start with a byte order mark so that they are read as that.
import { afterBom } from "../../bytes.ts";
import { readPayload } from "../../input/payload.ts";
import type { InputFormat, ReadContext } from "../format.ts";

export function isUnicode(encoding: string): boolean {
  return encoding.startsWith("utf-");
}

/** Returns the format of CSV, able also to read such rejects. */
export function withSheetRejects(csv: InputFormat): InputFormat {
  return {
    ...csv,
    async read(context) {
      const { contract, tally } = context;
      const mayBeUtf8 = tally.isFix && contract.formats.includes("xlsx") && !isUnicode(contract.encoding);
      const isUtf8 = mayBeUtf8 && (await startsWithBom(context));
      return csv.read(isUtf8 ? { ...context, contract: { ...contract, encoding: "utf-8" } } : context);
    },
  };
}

async function startsWithBom({ file, contract }: ReadContext): Promise<boolean> {
  for await (const chunk of readPayload(file, contract.limits))
    return afterBom(Buffer.from(chunk.subarray(0, 3)), 0) > 0;
  return false;
}
