import type { VNode } from "preact";
import type { Column, Table as ContractTable, Variant } from "#contract";
import { Card, Table } from "../components/layout.tsx";
import { escapeControls } from "../format.ts";

function describeRules(column: Column): string {
  const { fieldPaths: places, fromPath, name, min, max, pattern, formats, timezone } = column;
  const from = fromPath ? `{${fromPath}} in the key` : places.map(({ text }) => text).join(" or ");
  const rules = {
    from: from === name ? null : from,
    "one of": column.enum?.join(", "),
    "at least": min,
    "at most": max,
    matches: pattern,
    written: formats.join() === "iso" ? null : formats.join(" or "),
    in: timezone,
  };
  return Object.entries(rules)
    .flatMap(([rule, value]) => (value ? `${rule} ${value}` : []))
    .join("; ");
}

export function TableCard({
  table: { name, columns, key, nested, checks, variants },
}: {
  table: ContractTable;
}): VNode {
  const notes = [
    nested && `One row for each of ${nested.each.text} in ${nested.parent}.`,
    key.length > 0 && `Key: ${key.join(", ")}.`,
  ];
  return (
    <Card title={name} actions={<span class="muted">{notes.filter(Boolean).join(" ")}</span>}>
      <Table headings={["Column", "Type", "Value", "Main rules"]}>
        {columns.map((column) => (
          <tr key={column.name}>
            <td>
              <strong>{column.name}</strong>
            </td>
            <td>
              <code class="tag">
                {column.type}
                {column.type === "decimal" && `(${column.precision},${column.scale})`}
              </code>
            </td>
            <td class="muted">{column.optional ? "optional" : "required"}</td>
            <td class="wide">{escapeControls(describeRules(column))}</td>
          </tr>
        ))}
      </Table>
      {checks.length > 0 && (
        <Table headings={["Each row must satisfy"]}>
          {checks.map(({ text }, index) => (
            <tr key={index}>
              <td class="wide">
                <code>{escapeControls(text)}</code>
              </td>
            </tr>
          ))}
        </Table>
      )}
      {variants.length > 0 && (
        <Table headings={["In a row where", "These are read from elsewhere"]}>
          {variants.map((variant, index) => (
            <VariantRow key={index} {...variant} />
          ))}
        </Table>
      )}
    </Card>
  );
}

function VariantRow({ when, columns, tables }: Variant): VNode {
  const conditions = when.map(({ column, literals }) => `${column} is ${literals.join(" or ")}`);
  const places = [
    ...columns.map(({ name, fieldPaths }) => `${name} from ${fieldPaths[0]!.text}`),
    ...tables.map(({ name, nested }) => `the rows of ${name} from ${nested!.each.text}`),
  ];
  return (
    <tr>
      <td>{escapeControls(conditions.join(", and "))}</td>
      <td class="wide">{escapeControls(places.join("; "))}</td>
    </tr>
  );
}
