/** The box in which a message is written, with its attachments and dictation. */
import { ArrowUp, CircleStop, Mic, Paperclip, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { at, post } from "../api";
import { Button } from "../parts/controls";
import { pick, type Upload, upload } from "../parts/files";
import { Problem } from "../parts/layout";
import { messageOf } from "../parts/toasts";
import { useServerState } from "../shell/state";
import { saveDraft, savedDraft } from "./draft";
import { canDictate, useDictation } from "./voice";

interface Props {
  session: string;
  running: boolean;
  onSent: (session: string) => void;
  children?: ComponentChildren;
}

const hasKeyboard = matchMedia("(pointer: fine)").matches;

export function Composer({ session, running, onSent, children }: Props) {
  const [text, setText] = useState(() => savedDraft(session));
  const [files, setFiles] = useState<Upload[]>([]);
  const [problem, setProblem] = useState("");
  const [sending, setSending] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const write = (typed: string) => {
    setText(typed);
    saveDraft(session, typed);
  };

  useEffect(() => {
    const takeDraft = () => {
      setText(savedDraft(session));
      if (hasKeyboard) box.current?.focus();
    };
    takeDraft();
    addEventListener("memagen:draft", takeDraft);
    return () => removeEventListener("memagen:draft", takeDraft);
  }, [session]);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    if (text) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const fail = (error: unknown) => setProblem(messageOf(error));
  const attach = (picked: Iterable<File>) => {
    setProblem("");
    for (const file of picked) upload(file).then((read) => setFiles((files) => [...files, read]), fail);
  };
  const stop = () => post(at`/sessions/${session}/stop`).catch(fail);
  const send = async () => {
    if (sending || !text.trim()) return;
    setSending(true);
    setProblem("");
    try {
      const sent = await post<{ session: string }>("/messages", { session, text, files });
      // What was typed while it was being sent belongs to the next message.
      const since = savedDraft(session).replace(text, "").trimStart();
      saveDraft(session, "");
      saveDraft(sent.session, since);
      setText(since);
      setFiles([]);
      onSent(sent.session);
    } catch (error) {
      fail(error);
    }
    setSending(false);
  };

  return (
    <div class="stack">
      {problem && <Problem text={problem} />}
      <div class="composer">
        {files.length > 0 && (
          <div class="row tight">
            {files.map((file, index) => (
              <Button
                key={index}
                icon={X}
                label={`Remove ${file.name}`}
                onClick={() => setFiles(files.filter((each) => each !== file))}
              >
                <span class="clip">{file.name}</span>
              </Button>
            ))}
          </div>
        )}
        <textarea
          ref={box}
          rows={1}
          aria-label="Message"
          placeholder={running ? "Steer the agent while it works…" : "Ask anything, or give it a task…"}
          value={text}
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === "Escape" && running) stop();
            if (event.key === "ArrowUp" && !text)
              document.querySelector<HTMLElement>(".asking .primary")?.focus();
            if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
            event.preventDefault();
            send();
          }}
          onPaste={(event) =>
            event.clipboardData?.getData("text") || attach(event.clipboardData?.files ?? [])
          }
          onDrop={(event) => {
            if (event.dataTransfer?.files.length) event.preventDefault();
            attach(event.dataTransfer?.files ?? []);
          }}
        />
        <div class="tools">
          <Button
            icon={Paperclip}
            label="Attach files or images"
            tone="quiet"
            onClick={() => void pick({ multiple: true }).then(attach)}
          />
          {canDictate && <Dictate hear={(heard) => write(`${savedDraft(session)} ${heard}`.trim())} />}
          <span class="grow">{children}</span>
          {running && (
            <Button icon={CircleStop} onClick={stop}>
              Stop
            </Button>
          )}
          <Button
            icon={ArrowUp}
            label="Send"
            tone="primary"
            disabled={sending || !text.trim()}
            onClick={send}
          />
        </div>
      </div>
    </div>
  );
}

/** It listens only while it is held, unless the toggle voice.always_listening is loosened. */
function Dictate({ hear }: { hear: (text: string) => void }) {
  const stays = useServerState().always_listening;
  const [listening, listen] = useDictation(hear);
  useEffect(() => void (stays || listen(false)), [stays, listen]);
  const release = () => listen(false);
  const handlers = stays
    ? { onClick: () => listen(!listening) }
    : {
        onPointerDown: () => listen(true),
        onKeyDown: (event: KeyboardEvent) => [" ", "Enter"].includes(event.key) && listen(true),
        onPointerUp: release,
        onPointerLeave: release,
        onKeyUp: release,
        onBlur: release,
      };
  const label = stays ? "Dictate" : "Hold to dictate";
  return (
    <button
      type="button"
      class="button quiet icon"
      title={label}
      aria-label={label}
      aria-pressed={listening}
      {...handlers}
    >
      <Mic />
    </button>
  );
}
