// Reads one JSON value into a column. Positions work as in json-syntax.ts.

import { fill } from "./batch";
import { byteAt, findSpecial, span } from "./bytes";
import { Byte, ColumnFlag, Origin, ParserKind } from "./codes";
import { parse } from "./conversion";
import { lexer, skipNumber, skipScalar, skipString, skipValue, unescape } from "./json-syntax";
import { UNPARSED } from "./numbers";
import { ColumnPlan } from "./plan";
import { isBare, stageValue } from "./values";

/** The same as `readLeaf`, but quicker for a plain string or number. */
// @inline
export function readCommonLeaf(column: ColumnPlan, start: usize, depth: i32): usize {
  let end: usize = 0;
  let value = UNPARSED;
  if (column.flags & ColumnFlag.Json) return readLeaf(column, start, depth);
  if (byteAt(start) === Byte.Quote) {
    const close = findSpecial(start + 1, Byte.Quote, Byte.Backslash);
    end = close + 1;
    if (byteAt(close) === Byte.Quote && isBare(column, start + 1, close)) {
      const isText = column.kind === ParserKind.Text;
      value = isText ? span(start + 1, close) : parse(column, start + 1, close, Origin.JsonString);
    }
  } else {
    end = skipNumber(start);
    if (end !== 0 && end - start > column.maxSpecialLength) value = parse(column, start, end, Origin.JsonNumber);
  }
  if (value === UNPARSED) return readLeaf(column, start, depth);
  return fill(column, value, false) ? end : 0;
}

export function readLeaf(column: ColumnPlan, start: usize, depth: i32): usize {
  const first = byteAt(start);
  if (first === Byte.N) return skipScalar(start);
  lexer.sawOddity = false;
  let origin = Origin.JsonString;
  let end: usize;
  if (column.flags & ColumnFlag.Json || first === Byte.OpenObject || first === Byte.OpenArray) {
    end = skipValue(start, depth);
    if (!(column.flags & ColumnFlag.Json)) {
      column.table.pathBlocked = true;
      return end;
    }
    origin = Origin.JsonSource;
  } else if (first === Byte.Quote) end = skipString(start);
  else {
    end = skipScalar(start);
    origin = first === Byte.T || first === Byte.F ? Origin.JsonBoolean : Origin.JsonNumber;
  }
  if (end === 0) return 0;
  if (lexer.sawOddity) {
    if (origin !== Origin.JsonNumber) return 0;
    origin = Origin.Cell;
  }
  let from = start;
  let to = end;
  if (origin === Origin.JsonString) {
    from = lexer.escaped ? unescape(start + 1, end - 1) : start + 1;
    to = lexer.escaped ? lexer.unescapedEnd : end - 1;
  }
  return from !== 0 && stageValue(column, from, to, origin) ? end : 0;
}
