/** A session as the server streams it: the logged entries, and what is live beside them. */
import { useEffect, useState } from "preact/hooks";
import { at, follow, reloadAll } from "../api";
import type { Schema } from "../parts/schema";

export interface Image {
  media_type: string;
  base64: string;
}

export interface Started {
  call_id: string;
  tool: string;
  arguments: Record<string, unknown>;
  parent: string;
}

export interface Finished extends Started {
  status: "ok" | "error" | "denied";
  output: string;
  details: { diff?: unknown; widgets?: unknown; session?: unknown };
  origin: string;
  images: Image[];
  outside: boolean;
  repairs: string[];
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cost: number;
}

export type Entry = { id: number } & (
  | { type: "UserSaid"; text: string; images: Image[] }
  | { type: "Noted"; topic: string; text: string }
  | { type: "ModelSaid"; text: string; reasoning: string; calls: unknown[]; usage: Usage }
  | ({ type: "CallFinished" } & Finished)
  | { type: "Compacted"; summary: string }
  | { type: "TurnEnded"; ending: string; reason: string }
  | { type: "Redacted" }
);

export interface ApprovalRequest {
  tool: string;
  origin: string;
  targets: string[];
  preview: string;
  reasons: string[];
  rule: string;
  session: string;
}

export interface Ask {
  id: string;
  approval?: ApprovalRequest;
  question?: { asker: string; message: string; schema: Schema };
}

interface Live<Text> {
  running: boolean;
  text: Text;
  reasoning: Text;
  calls: Started[];
  asks: Ask[];
  notices: string[];
  queued: string[];
  window: { used: number; size: number } | null;
}

interface Growth {
  continues: boolean;
  text: string;
}

export interface Session extends Live<string> {
  entries: Entry[];
}

const EMPTY: Session = {
  entries: [],
  running: false,
  text: "",
  reasoning: "",
  calls: [],
  asks: [],
  notices: [],
  queued: [],
  window: null,
};

const grown = (old: string, growth: Growth) => (growth.continues ? old : "") + growth.text;

/** `isOver` lets go of the connection, and keeps what has come. */
export function useSession(id: string, isOver = false): Session {
  const [session, setSession] = useState(EMPTY);
  useEffect(() => {
    let now = EMPTY;
    if (!id || isOver) return;
    return follow<{ entries: Entry[]; live: Live<Growth> }>(
      at`/sessions/${id}/events`,
      ({ entries, live }) => {
        const hasTurned = live.running !== now.running || live.asks.length !== now.asks.length;
        if (hasTurned || entries.some((entry) => "details" in entry && entry.details.widgets)) reloadAll();
        now = {
          ...live,
          entries: entries.length ? [...now.entries, ...entries] : now.entries,
          text: grown(now.text, live.text),
          reasoning: grown(now.reasoning, live.reasoning),
        };
        setSession(now);
      },
    );
  }, [id, isOver]);
  return session;
}
