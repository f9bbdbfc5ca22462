/** A session from its first message to this instant. */
import {
  Brain,
  ChevronRight,
  Info,
  Layers,
  Lightbulb,
  type LucideIcon,
  Paperclip,
  Undo2,
  Volume2,
} from "lucide-preact";
import { useMemo } from "preact/hooks";
import { Copy } from "../parts/Copy";
import { Button } from "../parts/controls";
import { Problem } from "../parts/layout";
import { Markdown } from "../parts/Markdown";
import { WidgetsById } from "../widgets/Widget";
import { Asking } from "./Asking";
import { CallCard, Images } from "./CallCard";
import type { Entry, Session } from "./session";
import { canSpeak, speak } from "./voice";

const NOTES: Record<string, [LucideIcon, string]> = {
  memory: [Brain, "Recalled from memory"],
  undo: [Undo2, "You undid the last changes"],
};

export function Transcript({ session }: { session: Session }) {
  const { entries, text, reasoning, calls, asks, running } = session;
  const logged = useMemo(() => entries.map((entry) => <Logged key={entry.id} entry={entry} />), [entries]);
  const last = entries.at(-1);
  const isTold = (notice: string) =>
    last?.type === "TurnEnded" && last.reason && notice.endsWith(last.reason);
  return (
    <div class="transcript" role="log" aria-busy={running && !asks.length}>
      {logged}
      {reasoning && <Folded icon={Lightbulb} title={text ? "Reasoning" : "Thinking…"} text={reasoning} />}
      {text && <Markdown text={text} />}
      {calls.map((call) => (
        <CallCard key={call.call_id} call={call} />
      ))}
      {asks.map((ask) => (
        <Asking key={ask.id} ask={ask} />
      ))}
      {session.queued.map((queued, at) => (
        <p key={at} class="said queued" title="The agent reads this at its next step">
          {queued}
        </p>
      ))}
      {session.notices.map((notice, at) => isTold(notice) || <Problem key={at} tone="warn" text={notice} />)}
      {running && !(text || calls.length || asks.length) && (
        <div class="working" role="img" aria-label="Working" />
      )}
    </div>
  );
}

function Logged({ entry }: { entry: Entry }) {
  switch (entry.type) {
    case "UserSaid":
      return (
        <div class="said">
          <Images images={entry.images} />
          {entry.text}
        </div>
      );
    case "ModelSaid":
      return (
        <>
          {entry.reasoning && <Folded icon={Lightbulb} title="Reasoning" text={entry.reasoning} />}
          {entry.text ? (
            <div class="reply">
              <Markdown text={entry.text} />
              {!entry.calls.length && (
                <div class="row tight after">
                  <Copy text={entry.text} />
                  {canSpeak && (
                    <Button
                      icon={Volume2}
                      label="Read aloud"
                      tone="quiet"
                      onClick={() => speak(entry.text)}
                    />
                  )}
                </div>
              )}
            </div>
          ) : (
            !entry.calls.length && <small>The model's reply had no text.</small>
          )}
        </>
      );
    case "CallFinished": {
      const { widgets } = entry.details;
      return (
        <>
          <CallCard call={entry} />
          {entry.origin === "builtin" && Array.isArray(widgets) && <WidgetsById ids={widgets} />}
        </>
      );
    }
    case "Noted": {
      if (entry.topic === "workspace") return null;
      if (entry.topic === "attachment") {
        const names = [...entry.text.matchAll(/^\[The user attached (.*):\]$/gm)].map((found) => found[1]);
        return <Folded icon={Paperclip} title={`Attached ${names.join(", ")}`} text={entry.text} />;
      }
      const [icon, title] = NOTES[entry.topic] ?? [
        Info,
        `Told the model: ${entry.topic.replaceAll("_", " ")}`,
      ];
      return <Folded icon={icon} title={title} text={entry.text} />;
    }
    case "Compacted":
      return (
        <Folded icon={Layers} title="Earlier messages were summarised for the model" text={entry.summary} />
      );
    case "TurnEnded":
      if (entry.ending === "interrupted") return <small>This turn was stopped.</small>;
      return entry.reason ? (
        <Problem tone={entry.ending === "failed" ? "danger" : "warn"} text={entry.reason} />
      ) : null;
    case "Redacted":
      return <small>This part was erased.</small>;
    default:
      return null;
  }
}

function Folded({ icon: Icon, title, text }: { icon: LucideIcon; title: string; text: string }) {
  return (
    <details class="folded">
      <summary>
        <Icon /> <span class="clip">{title}</span> <ChevronRight class="fold" />
      </summary>
      <p>{text.trim()}</p>
    </details>
  );
}
