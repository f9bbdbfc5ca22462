/** The chat. */
import "./chat.css";
import { Folder, MessageSquare, Orbit, Trash2, Undo2 } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { at, post, remove, useApi } from "../api";
import { Confirm, FormButton } from "../parts/controls";
import { Problem, Sheet } from "../parts/layout";
import { toast } from "../parts/toasts";
import { compact } from "../parts/words";
import { go, type Page } from "../shell/pages";
import type { SessionInfo } from "../shell/Recent";
import { useServerState } from "../shell/state";
import { Composer } from "./Composer";
import { propose } from "./draft";
import { type Session, useSession } from "./session";
import { Transcript } from "./Transcript";

const STARTERS = [
  "What is in this folder?",
  "Chart the sizes of the five largest files here",
  "What do you remember about me?",
];

export const page: Page = {
  path: "chat",
  title: "Chat",
  icon: MessageSquare,
  order: 10,
  View: ({ rest: [id] }) => (id ? <Chat key={id} id={id} /> : <Welcome />),
};

function Welcome() {
  const { workspace } = useServerState();
  return (
    <div class="welcome">
      <h1>What shall we work on?</h1>
      <p class="place muted" title="The workspace">
        <Folder /> <span class="clip">{workspace}</span>
      </p>
      <Composer session="" running={false} onSent={(id) => go(`chat/${id}`)} />
      <div class="row starters">
        {STARTERS.map((starter) => (
          <button key={starter} type="button" class="button" onClick={() => propose(starter)}>
            {starter}
          </button>
        ))}
      </div>
      <small>The agent reads this folder freely, and asks before it changes anything or reaches out.</small>
    </div>
  );
}

function Chat({ id }: { id: string }) {
  const { data: info, error } = useApi<SessionInfo>(at`/sessions/${id}`);
  const session = useSession(info?.id ?? "");
  const { scroller, stick } = useStickyEnd();
  if (error?.status) {
    return (
      <Sheet title="Chat">
        <Problem text={error.message} />
      </Sheet>
    );
  }
  return (
    <div class="chat">
      <header>{info && <Heading info={info} running={session.running} />}</header>
      <div class="scroller" ref={scroller}>
        <div class="column">
          <Transcript session={session} />
        </div>
      </div>
      <footer class="column">
        {!info || info.kind === "conversation" ? (
          <Composer session={id} running={session.running} onSent={stick}>
            <Spending session={session} />
          </Composer>
        ) : (
          <Problem tone="" text={`This is the record of a ${info.kind} session, so it takes no messages.`} />
        )}
      </footer>
    </div>
  );
}

function Heading({ info, running }: { info: SessionInfo; running: boolean }) {
  const undo = async () => toast((await post<{ report: string }>(at`/sessions/${info.id}/undo`)).report);
  const erase = async () => {
    await remove(at`/sessions/${info.id}`);
    go("chat");
  };
  return (
    <>
      <h1 class="clip">{info.title || "Untitled"}</h1>
      <small class="clip grow">
        {info.workspace !== useServerState().workspace && `in ${info.workspace}`}
      </small>
      {info.kind === "conversation" && (
        <FormButton
          title="Undo the last changes?"
          button={{ icon: Undo2, children: "Undo", tone: "quiet", disabled: running }}
          submit="Undo the changes"
          onSubmit={undo}
        >
          <p>
            This takes back the last turn that changed files in <code>{info.workspace}</code>, from whichever
            chat. Files that you have edited since are left alone.
          </p>
        </FormButton>
      )}
      <a
        class="button quiet icon"
        href={`#/timeline/session/${info.id}`}
        title="Replay in 3D"
        aria-label="Replay in 3D"
      >
        <Orbit />
      </a>
      <Confirm icon={Trash2} verb="Delete" what="this chat" onYes={erase}>
        Its messages, and what memory learned from them, are erased for good. Your files stay as they are.
      </Confirm>
    </>
  );
}

function Spending({ session: { entries, window } }: { session: Session }) {
  const usages = entries.flatMap((entry) => (entry.type === "ModelSaid" ? [entry.usage] : []));
  const total = (key: keyof (typeof usages)[0]) => usages.reduce((sum, usage) => sum + usage[key], 0);
  if (!usages.length) return null;
  const cost = total("cost");
  const parts = [
    `${compact(total("input_tokens"))} tokens in, ${compact(total("output_tokens"))} out`,
    cost > 0 && `$${cost.toFixed(cost < 1 ? 4 : 2)}`,
    window && `${Math.round((100 * window.used) / window.size)}% of the window`,
  ];
  return <small class="spending">{parts.filter(Boolean).join(" · ")}</small>;
}

/** Keeps the end in view as the transcript grows, unless the person has scrolled up to read. */
function useStickyEnd() {
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const stick = () => {
    isAtEnd.current = true;
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  };
  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    let top = 0;
    element.onscroll = () => {
      const isNear = element.scrollHeight - element.scrollTop - element.clientHeight < 40;
      isAtEnd.current = isNear || (isAtEnd.current && element.scrollTop >= top);
      top = element.scrollTop;
    };
    const observer = new ResizeObserver(() => isAtEnd.current && element.scrollTo(0, element.scrollHeight));
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return { scroller, stick };
}
