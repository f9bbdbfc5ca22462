/** The audit: whether its chain is whole, and its rows, newest first. */
import { ScrollText, ShieldCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApi } from "../api";
import { Button } from "../parts/controls";
import { Badge, Empty, Problem, When } from "../parts/layout";
import { moment, plural, visible } from "../parts/words";

type Row = Record<"kind" | "actor" | "session" | "tool" | "target" | "decision" | "outcome", string> & {
  seq: number;
  time: number;
};

interface Verdict {
  ok: boolean;
  rows: number;
  faults: { message: string }[];
  accepted: number;
}

const PAGE = 50;
const CHOICES = {
  kind: {
    "": "Any kind",
    call: "Calls",
    grant: "Grants",
    revoke: "Revocations",
    toggle: "Toggles",
    vault_read: "Secrets read",
    approval: "Approvals",
    sign_in: "Sign-ins",
    stop: "Stops",
  },
  decision: { "": "Any decision", allowed: "Allowed", denied: "Denied" },
  days: { 0: "Any time", 1: "Last day", 7: "Last week", 30: "Last 30 days" },
};

export function Audit() {
  const [filters, setFilters] = useState<Record<string, string>>({});
  const [pages, setPages] = useState<number[]>([]);
  const given = Object.entries(filters).filter(([, value]) => value);
  const query = new URLSearchParams([...given, ["limit", `${PAGE}`], ["before", `${pages.at(-1) ?? 0}`]]);
  const filter = (name: string, value: string) => {
    setFilters({ ...filters, [name]: value });
    setPages([]);
  };
  return (
    <div class="stack">
      <Verification />
      <search class="row filters">
        {["Tool", "Target"].map((label) => (
          <input
            key={label}
            type="search"
            aria-label={label}
            placeholder={label}
            onInput={(event) => filter(label.toLowerCase(), event.currentTarget.value)}
          />
        ))}
        {Object.entries(CHOICES).map(([name, options]) => (
          <select key={name} aria-label={name} onChange={(event) => filter(name, event.currentTarget.value)}>
            {Object.entries(options).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        ))}
      </search>
      <When loaded={useApi<Row[]>(`/audit?${query}`, 5)}>
        {(rows) => (
          <>
            {rows.length ? (
              <Rows rows={rows} />
            ) : (
              <Empty icon={ScrollText} title="No row matches">
                Every call, grant, use of a secret and toggle is recorded here before it takes effect.
              </Empty>
            )}
            <div class="row end">
              {pages.length > 0 && <Button onClick={() => setPages(pages.slice(0, -1))}>Newer</Button>}
              {rows.length === PAGE && (
                <Button onClick={() => setPages([...pages, rows.at(-1)?.seq ?? 0])}>Older</Button>
              )}
            </div>
          </>
        )}
      </When>
    </div>
  );
}

function Verification() {
  const { data: verdict, error } = useApi<Verdict>("/audit/verdict");
  if (error) return <Problem text={`The chain could not be verified. ${error.message}`} />;
  if (!verdict) return <p class="note">Verifying the chain…</p>;
  if (!verdict.ok) {
    const faults = verdict.faults.map((fault) => fault.message).join("\n");
    return (
      <Problem
        text={`The chain is broken.\n${faults}\nIf you know the cause, \`memagen audit accept\` records that.`}
      />
    );
  }
  return (
    <p class="note good">
      <ShieldCheck />
      The chain is intact: {plural(verdict.rows, "row")} verified
      {verdict.accepted > 0 && `, apart from ${plural(verdict.accepted, "fault")} that you accepted`}.
    </p>
  );
}

function Rows({ rows }: { rows: Row[] }) {
  return (
    <div class="card scrolls">
      <table class="audit">
        <thead>
          <tr>
            {["Time", "What", "Target", "By", "Result"].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.seq}>
              <td class="nowrap muted" title={`Row ${row.seq}`}>
                {moment(row.time)}
              </td>
              <td class="nowrap">
                {row.kind === "call" ? (
                  <a href={`#/chat/${row.session}`}>
                    <code>{row.tool}</code>
                  </a>
                ) : (
                  row.kind.replaceAll("_", " ")
                )}
              </td>
              <td class="target">{visible(String(row.target))}</td>
              <td class="muted nowrap">{row.actor}</td>
              <td>
                {row.decision === "denied" ? (
                  <>
                    <Badge tone="warn">denied</Badge> <small>{row.outcome}</small>
                  </>
                ) : (
                  (row.outcome || row.decision) && (
                    <Badge tone={row.outcome === "error" ? "danger" : row.outcome === "ok" ? "good" : ""}>
                      {row.outcome || row.decision}
                    </Badge>
                  )
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
