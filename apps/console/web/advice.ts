/** What a dead letter's error code means, and what the operator usually does about it. */
interface Advice {
  readonly title: string;
  readonly action: string;
}

const RESEND = "Ask for the file again, and ignore this one.";

const ADVICE_BY_CODE: Readonly<Record<string, Advice>> = {
  too_many_bad_records: {
    title: "Too many bad records",
    action:
      "If the values are right, allow them in a new revision of the contract, and replay. If not, have the file corrected, or replay it with a budget, which leaves the bad records out.",
  },
  too_few_records: {
    title: "Too few records",
    action: "The export may be incomplete. If it is not, lower min_records in a new revision, and replay.",
  },
  empty_file: {
    title: "Empty file",
    action: "If this feed may be empty, set allow_empty in a new revision, and replay.",
  },
  bad_compression: { title: "Broken compression", action: `It was damaged or cut short. ${RESEND}` },
  bad_checksum: {
    title: "Does not match its checksum",
    action: "Ask for the file or its checksum again. It needs no replay.",
  },
  bad_workbook: {
    title: "Not a readable workbook",
    action: "Have it saved again as an Excel workbook (.xlsx), and ignore this one.",
  },
  bad_parquet: { title: "Not readable as Parquet", action: `It is damaged, cut short or encrypted. ${RESEND}` },
  bad_members: {
    title: "Wrong members in a zip",
    action: "Ask for it again with the right files, or choose them with zip.members in a new revision, and replay.",
  },
  bad_encoding: {
    title: "Wrong encoding",
    action: "Set the encoding that the sender uses in a new revision, and replay.",
  },
  bad_header: {
    title: "Header does not match",
    action:
      "If a column was renamed, give it an alias in a new revision, and replay. If this is another feed's file, ignore it.",
  },
  bad_quote: {
    title: "Broken quoting",
    action:
      "If the sender quotes in another way, say how in a new revision, and replay. If not, ask for the file again.",
  },
  bad_footer: { title: "Footer does not match", action: `Records may be missing. ${RESEND}` },
  bad_json: {
    title: "Broken JSON",
    action:
      "If the sender always writes it so, allow that in a new revision, and replay. If not, ask for the file again.",
  },
  unknown_field: {
    title: "Unknown field beside the records",
    action: "In a new revision, read it with from_document or set unknown_fields: ignore. Then replay.",
  },
  renamed_field: {
    title: "A field seems to be renamed",
    action:
      "In a new revision, add the new name to the column's aliases, or set may_be_absent if it is another field. Then replay.",
  },
  limit_exceeded: {
    title: "Limit exceeded",
    action: "If the file is valid, raise the limit in a new revision, and replay.",
  },
  bad_rejects: {
    title: "Fixed rejects do not fit their load",
    action: "Correct the file as the message says, deliver it again, and ignore this one.",
  },
  changed_file: {
    title: "Changed after it was loaded",
    action:
      "In a new revision, set delivery: replace if such a file is a correction, or delivery: append if it is more data. Then replay.",
  },
  incomplete_batch: {
    title: "Incomplete batch",
    action: "Ask for the rest of the batch, or replay it to load the newest of each file.",
  },
  corrected_file: {
    title: "May have been corrected",
    action: "If the later file of this name was its correction, ignore this one. If not, replay it.",
  },
  future_snapshot: {
    title: "Dated far ahead",
    action: "If its name is wrong, rename it and ignore this one. If not, replay it.",
  },
  erased_content: {
    title: "Has erased records",
    action: "Deliver the file without them, and erase this one. A replay would load them again.",
  },
  split_file: {
    title: "May be the rest of a file",
    action: "If it is, deliver the whole file again and ignore this one. If it is not, replay it.",
  },
  gone: {
    title: "The file is gone",
    action: "Deliver it again if it is still wanted, and ignore this one.",
  },
  waiting: { title: "Waiting", action: "Replay it once that has changed." },
  ignored: { title: "Ignored", action: "Its history says more." },
  stalled: { title: "Crashed its worker", action: "Give the workers more memory, and replay." },
};

export function adviceFor(code: string): Advice {
  if (Object.hasOwn(ADVICE_BY_CODE, code)) return ADVICE_BY_CODE[code]!;
  const words = code.replaceAll("_", " ");
  return {
    title: words.charAt(0).toUpperCase() + words.slice(1),
    action: "The file was not checked against its contract. Fix the problem in the message, and replay.",
  };
}
