/** Every tool, by its source. */
import "./tools.css";
import { ChevronRight, Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApi } from "../api";
import { Badge, Empty, Item, Problem, When } from "../parts/layout";
import { plural } from "../parts/words";

interface Tool {
  name: string;
  own_name: string;
  source: string;
  kind: string;
  description: string;
  effect: "read" | "write" | "outward" | "destructive";
  tier: "always" | "summoned" | "archived";
  lost_to: string;
}

interface Overview {
  tools: Tool[];
  cost: { offered: number; full_tokens: number; offered_tokens: number };
}

const TIERS = { always: "always offered", summoned: "", archived: "archived" };
const EFFECTS = { read: "", write: "", outward: "warn", destructive: "danger" } as const;
const MOST_LISTED = 200;

export function Catalog() {
  return <When loaded={useApi<Overview>("/tools")}>{(overview) => <Listing {...overview} />}</When>;
}

function Listing({ tools, cost }: Overview) {
  const [query, setQuery] = useState("");
  const words = query.toLowerCase().split(" ");
  const sources = new Map<string, Tool[]>();
  for (const tool of tools) {
    const [key, text] = [
      `${tool.kind}/${tool.source}`,
      `${tool.source} ${tool.name} ${tool.description}`.toLowerCase(),
    ];
    if (!words.every((word) => text.includes(word))) continue;
    if (!sources.get(key)?.push(tool)) sources.set(key, [tool]);
  }
  const saved = cost.full_tokens - cost.offered_tokens;
  const figures = {
    "tools in the catalog": tools.length,
    [`tokens for the ${cost.offered} that are offered`]: cost.offered_tokens,
    [`tokens saved in each request (${Math.round((100 * saved) / cost.full_tokens)}%)`]: saved,
  };
  const conflicts = tools
    .filter((tool) => tool.lost_to)
    .map(
      (tool) =>
        `${tool.lost_to} holds the name \`${tool.own_name}\`, so that of ${tool.source} is \`${tool.name}\`.`,
    );
  return (
    <div class="stack">
      <div class="figures">
        {Object.entries(figures).map(([label, figure]) => (
          <div key={label} class="card padded">
            <strong>{figure.toLocaleString()}</strong> <p class="muted">{label}</p>
          </div>
        ))}
      </div>
      {conflicts.length > 0 && <Problem tone="warn" text={conflicts.slice(0, MOST_LISTED).join("\n")} />}
      <input
        type="search"
        aria-label="Filter the tools"
        placeholder="Filter the tools"
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      {sources.size ? (
        <div class="card">
          {[...sources].map(([key, members]) => (
            <Source key={key} tools={members} open={!!query} />
          ))}
        </div>
      ) : (
        <Empty icon={Search} title="No tool has those words">
          An <a href="#/tools/servers">MCP server</a> or a <a href="#/tools/sites">site</a> may bring one.
        </Empty>
      )}
    </div>
  );
}

function Source({ tools, open }: { tools: Tool[]; open: boolean }) {
  const listed = tools.slice(0, MOST_LISTED);
  return (
    <details class="source" open={open}>
      <summary>
        <ChevronRight class="fold" />
        <strong class="clip">{tools[0]?.source}</strong>
        <Badge>{tools[0]?.kind.replace("_", " ")}</Badge>
        <small class="clip grow">{listed.map((tool) => tool.name).join(", ")}</small>
        <small class="nowrap">{plural(tools.length, "tool")}</small>
      </summary>
      {listed.map((tool) => (
        <Item
          key={tool.name}
          title={
            <>
              <code>{tool.name}</code> <Badge tone={EFFECTS[tool.effect]}>{tool.effect}</Badge>
              {TIERS[tool.tier] && (
                <Badge tone={tool.tier === "always" ? "good" : ""}>{TIERS[tool.tier]}</Badge>
              )}
            </>
          }
          about={tool.description}
        />
      ))}
      {tools.length > listed.length && <p class="item muted">Filter to see the others.</p>}
    </details>
  );
}
