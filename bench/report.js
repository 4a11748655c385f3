export const seconds = (value) => value.toFixed(2);
export const megabytes = (bytes) => (bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0);
export const ratio = (value) => `${value.toFixed(2)}×`;
export const markGoal = (text, isMet) => (isMet ? text : `${text}: missed`);

let heading = "";

/** Prints one row of a Markdown table. If its keys differ from the previous row's, it starts a new table. */
export function printRow(cells) {
  const line = (values) => `| ${values.join(" | ")} |`;
  const names = Object.keys(cells);
  if (heading !== line(names)) {
    heading = line(names);
    console.log(`\n${heading}\n${line(names.map((_, index) => (index === 0 ? "---" : "--:")))}`);
  }
  console.log(line(Object.values(cells)));
}
