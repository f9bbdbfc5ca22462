/** What the agent remembers: search it, read a fact's history, correct and forget. */
import "./memory.css";
import { Brain, History as HistoryIcon, Pencil, Plus, Search, Trash2 } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { at, post, remove, useApi } from "../api";
import { Button, Confirm, Field, FormButton } from "../parts/controls";
import { Badge, Empty, Item, Sheet, When } from "../parts/layout";
import { toast } from "../parts/toasts";
import { day, plural } from "../parts/words";
import type { Page } from "../shell/pages";

interface Memory {
  id: string;
  kind: string;
  text: string;
  /** Only a fact or a preference has one. */
  value: string | null;
  time: number;
  status: string;
  speaker: string;
  session: string | null;
  outside: boolean;
  outdated?: boolean;
}

const TYPING_PAUSE = 250;

export const page: Page = { path: "memory", title: "Memory", icon: Brain, order: 40, View };

function View() {
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Sheet
      title="Memory"
      about="What the agent knows from your chats. You can correct or erase all of it."
      actions={
        <FormButton
          title="Add a memory"
          button={{ icon: Plus, children: "Add a memory" }}
          submit="Remember"
          onSubmit={(values) => post("/memory", values)}
        >
          <Field
            label="What should the agent know?"
            name="text"
            type="lines"
            placeholder="I live in Porto."
            required
          />
        </FormButton>
      }
    >
      <div class="stack">
        <input
          type="search"
          aria-label="Search memory"
          placeholder="Search facts, notes and past chats"
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <When loaded={useApi<Memory[]>(at`/memory?query=${query}`)}>
          {(memories) =>
            memories.length ? (
              <div class="card">
                {memories.map((memory) => (
                  <MemoryItem key={memory.id} memory={memory} />
                ))}
              </div>
            ) : query ? (
              <Empty icon={Search} title="Memory has nothing on that">
                Try other words, or a name.
              </Empty>
            ) : (
              <Empty icon={Brain} title="No facts yet">
                Tell the agent about yourself in a <a href="#/chat">chat</a>, and it keeps the facts. A search
                also finds what was said in past chats.
              </Empty>
            )
          }
        </When>
      </div>
    </Sheet>
  );
}

function MemoryItem({ memory: { id, kind, text, value, time, ...memory } }: { memory: Memory }) {
  const [showsHistory, showHistory] = useState(false);
  const forget = async () => {
    const erased = await remove<{ memories: number; events: number }>(at`/memory/${id}`);
    toast(
      `Erased it, in ${plural(erased.memories, "place")} of memory and ${plural(erased.events, "message")}.`,
    );
  };
  return (
    <Item
      title={<span class="remembered">{text}</span>}
      about={
        <>
          <Badge>
            {[memory.status, kind === "turn" ? `said by ${memory.speaker}` : kind].join(" ").trim()}
          </Badge>{" "}
          {memory.outdated && <Badge tone="warn">since changed</Badge>}{" "}
          {memory.outside && <Badge tone="warn">outside content</Badge>} {day(time)}
          {memory.session && (
            <>
              {" · "}
              <a href={`#/chat/${memory.session}`}>From this chat</a>
            </>
          )}
        </>
      }
      actions={
        <>
          {value !== null && (
            <>
              <Button
                icon={HistoryIcon}
                label="History"
                tone="quiet"
                pressed={showsHistory}
                onClick={() => showHistory(!showsHistory)}
              />
              <FormButton
                title="Correct this memory"
                button={{ icon: Pencil, label: "Correct", tone: "quiet" }}
                submit="Save"
                onSubmit={(values) => post(at`/memory/${id}/correct`, values)}
              >
                <p>{text}</p>
                <Field
                  label="What is true now"
                  name="value"
                  initial={value}
                  hint="The old value stays in the history."
                  required
                />
              </FormButton>
            </>
          )}
          <Confirm icon={Trash2} verb="Forget" what="this memory" onYes={forget}>
            “{text.slice(0, 200)}” is erased for good, with the messages that said or repeated it.
          </Confirm>
        </>
      }
    >
      {showsHistory && <History id={id} />}
    </Item>
  );
}

function History({ id }: { id: string }) {
  type Value = { id: string; value: string; valid_from: number; valid_to: number | null };
  return (
    <When loaded={useApi<Value[]>(at`/memory/${id}/history`)}>
      {(values) => (
        <ol class="history" aria-label="History">
          {values.toReversed().map((each) => (
            <li key={each.id} class={each.valid_to ? "ended" : undefined}>
              {each.value}{" "}
              <small>
                {each.valid_to
                  ? `${day(each.valid_from)} to ${day(each.valid_to)}`
                  : `since ${day(each.valid_from)}`}
              </small>
            </li>
          ))}
        </ol>
      )}
    </When>
  );
}
