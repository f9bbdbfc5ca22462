/** Draws a widget from its props, which are only ever data. */
import "./widgets.css";
import { Brain } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useApi } from "../api";
import { Badge } from "../parts/layout";
import { Markdown } from "../parts/Markdown";
import { Chart, type ChartProps } from "./Chart";
import { Pressable, type PressableProps } from "./Pressable";

export type WidgetData = { id: number; name: string; memory: string; props: { title: string } } & (
  | { kind: "markdown"; props: { text: string } }
  | { kind: "table"; props: { columns: string[]; rows: string[][] } }
  | { kind: "chart"; props: ChartProps }
  | { kind: "metric"; props: { value: string; label: string; unit: string; change: string } }
  | { kind: "button" | "form"; props: PressableProps }
);

export interface Board {
  widgets: WidgetData[];
  workspaces: { id: number; name: string; widget_ids: number[]; applied: boolean }[];
}

export const among = (board: Board, ids: number[]) =>
  ids.flatMap((id) => board.widgets.filter((widget) => widget.id === id));

export function WidgetsById({ ids }: { ids: number[] }) {
  const { data: board } = useApi<Board>("/widgets");
  return <>{board && among(board, ids).map((widget) => <Widget key={widget.id} widget={widget} />)}</>;
}

export function Widget({ widget, action }: { widget: WidgetData; action?: ComponentChildren }) {
  const title = widget.props.title || widget.name;
  return (
    <section class={`widget card ${widget.kind}-widget`} aria-label={title}>
      <header>
        <h3 class="clip grow">{title}</h3>
        {action}
      </header>
      <Body widget={widget} />
      {widget.memory && (
        <small class="follows">
          <Brain /> {widget.kind === "markdown" && widget.props.text ? "Follows a memory" : widget.memory}
        </small>
      )}
    </section>
  );
}

const isNumber = (cell = "") => /^[-+−$€£]?[\d.,\s]*\d\s?%?$/.test(cell);

/** Gaps between the thousands of a plain number, which keep every digit. A year has none. */
const grouped = (value: string) =>
  value.replace(/^-?[1-9]\d{4,}(?=(\.\d+)?$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, "\u00a0"));

function Body({ widget }: { widget: WidgetData }) {
  switch (widget.kind) {
    case "markdown":
      return <Markdown text={widget.props.text} />;
    case "chart":
      return <Chart {...widget.props} />;
    case "metric": {
      const { value, unit, label, change } = widget.props;
      return (
        <div>
          <strong>{grouped(value) || "–"}</strong> <span class="muted">{unit}</span>
          <p class="row muted">
            {label !== widget.name && label} {change && <Badge>{change}</Badge>}
          </p>
        </div>
      );
    }
    case "table": {
      const { columns, rows } = widget.props;
      const sides = columns.map((_, at) => (rows.every((row) => isNumber(row[at])) ? "figure" : undefined));
      const line = (Cell: "th" | "td", cells: string[], key?: number) => (
        <tr key={key}>
          {cells.map((cell, at) => (
            <Cell key={at} class={sides[at]}>
              {cell}
            </Cell>
          ))}
        </tr>
      );
      return (
        <div class="scrolls">
          <table>
            {columns.some(Boolean) && <thead>{line("th", columns)}</thead>}
            <tbody>{rows.map((row, at) => line("td", row, at))}</tbody>
          </table>
        </div>
      );
    }
    default:
      return <Pressable id={widget.id} props={widget.props} />;
  }
}
