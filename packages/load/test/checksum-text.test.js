import { hash } from "node:crypto";
import { expect, it } from "vitest";
import { findDigests } from "../src/checksum-text.ts";

const [A, B, MD5] = [hash("sha256", "a"), hash("sha256", "b"), hash("md5", "a")];
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const certutil = (name, digest) =>
  `SHA256 hash of ${name}:\r\n${digest}\r\nCertUtil: -hashfile command completed successfully.\r\n`;
const formatList = (name, digest) =>
  `\r\nAlgorithm : SHA256\r\nHash      : ${digest}\r\nPath      : C:\\out\\${name}\r\n`;

it.each([
  ["bare", A],
  ["upper case, with a BOM and CRLF", `\uFEFF${A.toUpperCase()}\r\n`],
  ["sha256sum", `${A}  a.csv\n`],
  ["sha256sum -b", `${B} *b.csv\n${A} *a.csv\n`],
  ["sha256sum of its input", `${A}  -\n`],
  ["sha256sum with an escaped name", `\\${A}  out\\\\a.csv\n`],
  ["sha256sum -z", `${B}  b.csv\0${A}  a.csv\0`],
  ["a file that was renamed", `${A}  /tmp/export.part\n`],
  ["BSD", `SHA256 (b.csv) = ${B}\nSHA256 (a.csv) = ${A}\n`],
  ["openssl", `SHA2-256(a.csv)= ${A}\nSHA2-256(b.csv)= ${B}\n`],
  ["certutil", certutil("b.csv", B) + certutil("C:\\out\\a.csv", A)],
  ["an old certutil", certutil("a.csv", A.match(/../g).join(" "))],
  ["PowerShell's >", utf16(`${A.toUpperCase()}\r\n`)],
  ["UTF-16 with no BOM", Buffer.from(A, "utf16le")],
  ["big-endian UTF-16", utf16(`${A}  a.csv`).swap16()],
  [
    "Get-FileHash",
    utf16(`\r\nAlgorithm  Hash  Path\r\n---------  ----  ----\r\nSHA256     ${A}  C:\\Users\\exp...\r\n`),
  ],
  ["Format-List", utf16(formatList("a.csv", A) + formatList("b.csv", B))],
  ["Export-Csv", `"Algorithm","Hash","Path"\r\n"SHA256","${B}","C:\\b.csv"\r\n"SHA256","${A}","C:\\a.csv"\r\n`],
  ["a list with names that end alike", `${B}  data.csv\n${B}  a.csv.gz\n${B}  aXcsv\n${A}  ./a.csv\n`],
  ["a list with one name in two folders", `${B}  tue/a.csv\n${A}  mon/a.csv\n`],
  ["both algorithms", `MD5: ${MD5}\nSHA256: ${A}\n`],
  ["a name that looks like a digest", `${A}  ${MD5}/${B}.csv\n`],
])("reads %s", (_, text) => expect(findDigests(Buffer.from(text), "mon/a.csv")).toEqual([A]));

it("reads an MD5, a name in either Unicode form, and each line of a list that was appended to", () => {
  expect(findDigests(Buffer.from(`MD5 (a.csv) = ${MD5}`), "a.csv")).toEqual([MD5]);
  expect(findDigests(Buffer.from(`${B}  b.csv\n${A}  cafe\u0301 (1).csv`), "caf\u00e9 (1).csv")).toEqual([A]);
  expect(findDigests(Buffer.from(`${B}  a.csv\n${A}  a.csv`), "a.csv")).toEqual([B, A]);
});

it.each([
  ["nothing", "\n"],
  ["half a line", A.slice(0, 50)],
  ["SHA-1", `${hash("sha1", "a")}  a.csv`],
  ["SHA-512", `${hash("sha512", "a")}  a.csv`],
  ["a list of other files", `${A}  b.csv\n${B}  c.csv\n`],
])("finds no digest in %s", (_, text) => expect(findDigests(Buffer.from(text), "a.csv")).toEqual([]));
