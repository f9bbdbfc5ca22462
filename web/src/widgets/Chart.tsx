/** A bar or line chart. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface ChartProps {
  type: "bar" | "line";
  labels: string[];
  series: { name: string; values: (number | null)[] }[];
}

const [PLOT, LEFT, TOP] = [168, 42, 8];
const [LETTER, LINE, LONGEST_LABEL] = [6.4, 14, 22];
const colour = (index: number) => `var(--series-${index})`;

const shortened = (label: string) =>
  label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 9)}…${label.slice(-8)}` : label;

/** Round values that span the data, and zero. */
function ticksFor(values: number[]): number[] {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = high / 4 - low / 4 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 2.5, 5].find((factor) => factor * power >= rough) ?? 10) * power;
  const first = Math.floor(low / step);
  return Array.from(
    { length: Math.max(1, Math.ceil(high / step) - first) + 1 },
    (_, at) => (first + at) * step,
  );
}

export function Chart({ type, labels, series }: ChartProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(400);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.max(120, entry?.contentRect.width ?? 0)));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const ticks = ticksFor(series.flatMap(({ values }) => values.filter((value) => value !== null)));
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const slot = (width - LEFT) / labels.length;
  const bar = Math.min(44, (slot * 0.7) / series.length);
  const x = (at: number) => LEFT + slot * (at + 0.5);
  const y = (value: number) => TOP + ((high - value) / (high - low)) * PLOT;
  // Where labels do not fit side by side, those of bars stand upright, and a line shows only some.
  const longest = Math.min(LONGEST_LABEL, Math.max(0, ...labels.map((label) => label.length))) * LETTER;
  const isUpright = type === "bar" && longest > slot && slot >= LINE;
  const every = isUpright ? 1 : Math.max(1, Math.ceil((longest + (longest > slot ? LINE : 0)) / slot));
  const place = (at: number) =>
    isUpright
      ? `translate(${x(at) + 4} ${TOP + PLOT + 8}) rotate(-90)`
      : `translate(${Math.min(Math.max(x(at), longest / 2), width - longest / 2)} ${TOP + PLOT + 19})`;

  return (
    <div ref={frame} class="chart">
      <svg
        height={TOP + PLOT + (isUpright ? longest + 10 : 24)}
        role="img"
        aria-label={`A ${type} chart of ${labels.slice(0, 20).join(", ")}`}
      >
        {ticks.map((tick) => (
          <g key={tick}>
            <line x1={LEFT} x2={width} y1={y(tick)} y2={y(tick)} />
            <text x={LEFT - 8} y={y(tick) + 4} text-anchor="end">
              {tick.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 })}
            </text>
          </g>
        ))}
        {labels.map(
          (label, at) =>
            at % every === 0 && (
              <text key={at} transform={place(at)} text-anchor={isUpright ? "end" : "middle"}>
                {shortened(label)}
              </text>
            ),
        )}
        {series.map(({ name, values }, index) => {
          const points = values.flatMap((value, at) => (value === null ? [] : [{ value, at }]));
          return (
            <g key={index} style={{ color: colour(index) }}>
              {type === "line" && (
                <polyline points={points.map(({ value, at }) => `${x(at)},${y(value)}`).join(" ")} />
              )}
              {points.map(({ value, at }) => (
                <g key={at}>
                  <title>{`${labels[at]} ${name}: ${value.toLocaleString()}`}</title>
                  {type === "line" ? (
                    <circle cx={x(at)} cy={y(value)} r={Math.min(3.5, slot / 2)} />
                  ) : (
                    <rect
                      x={x(at) + bar * (index - series.length / 2)}
                      y={Math.min(y(value), y(0))}
                      width={bar * 0.92}
                      height={Math.abs(y(value) - y(0))}
                      rx={2}
                    />
                  )}
                </g>
              ))}
            </g>
          );
        })}
      </svg>
      {series.length > 1 && (
        <div class="row legend">
          {series.map(({ name }, index) => (
            <small key={index}>
              <i style={{ background: colour(index) }} /> {name}
            </small>
          ))}
        </div>
      )}
    </div>
  );
}
