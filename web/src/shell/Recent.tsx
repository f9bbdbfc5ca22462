/** The list of chats, newest first. */
import { useState } from "preact/hooks";
import { at, useApi } from "../api";

export interface SessionInfo {
  id: string;
  kind: string;
  title: string;
  workspace: string;
  updated: number;
  running: boolean;
  waiting: boolean;
}

const SHORT_LIST = 10;

export function Recent({ current, onLeave }: { current?: string; onLeave: () => void }) {
  const [query, setQuery] = useState("");
  const { data: sessions = [] } = useApi<SessionInfo[]>(at`/sessions?limit=100&query=${query}`, 5);
  return (
    <nav aria-label="Chats" class="recent">
      <h2>Recent</h2>
      {(query || sessions.length > SHORT_LIST) && (
        <input
          type="search"
          placeholder="Find a chat"
          aria-label="Find a chat"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      )}
      {sessions.map((session) => (
        <a
          key={session.id}
          href={`#/chat/${session.id}`}
          title={session.title}
          aria-current={session.id === current ? "page" : undefined}
          onClick={onLeave}
        >
          <span class="clip">{session.title || "Untitled"}</span>
          {session.running && (
            <span
              class={session.waiting ? "dot warn" : "dot"}
              role="img"
              aria-label={session.waiting ? "Waits for you" : "Working"}
            />
          )}
        </a>
      ))}
      {!sessions.length && <p>{query ? "No chat has that title." : "Your chats will be listed here."}</p>}
    </nav>
  );
}
