import type { VNode } from "preact";
import type { Column, OutputColumn, Table as ContractTable, Variant } from "#contract";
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

function findDeclared({ columns }: ContractTable, { name }: OutputColumn): Column | undefined {
  return columns.find((column) => column.name === name);
}

function describeColumn(column: OutputColumn, table: ContractTable): string {
  const { name, role, inherited } = column;
  if (inherited) return `inherited from ${table.nested!.parent}`;
  if (role === "position") return `the row's position in ${table.nested!.each.text}`;
  if (role === "derived") return `a partition, from ${table.partitionBy.find((each) => each.name === name)!.source}`;
  if (role === "extra") return "the fields that no column reads";
  return role === "lineage" ? "lineage, which every table has" : describeRules(findDeclared(table, column)!);
}

/** `columns` are those of the published table, which has more than the contract declares. */
export function TableCard({ table, columns }: { table: ContractTable; columns: readonly OutputColumn[] }): VNode {
  const { name, key, nested, checks, variants } = table;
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
                {column.type.kind}
                {column.type.kind === "decimal" && `(${column.type.precision},${column.type.scale})`}
              </code>
            </td>
            <td class="muted">{(findDeclared(table, column) ?? column).optional ? "optional" : "required"}</td>
            <td class="wide">{escapeControls(describeColumn(column, table))}</td>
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
