/** One tool call: a line that opens to its arguments and result, with its diff and repairs in view. */
import "./calls.css";
import { Ban, Check, ChevronRight, LoaderCircle, Wrench, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { Badge } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { visible } from "../parts/words";
import type { Finished, Image, Started } from "./session";

const ICONS = { ok: Check, error: X, denied: Ban };

export function CallCard({ call, open = false }: { call: Started | Finished; open?: boolean }) {
  const [isOpen, setOpen] = useState(open);
  const done = "status" in call ? call : undefined;
  const Icon = done ? ICONS[done.status] : LoaderCircle;
  const diff = typeof done?.details.diff === "string" ? done.details.diff : "";
  const subject = Object.values(call.arguments).find((value) => typeof value === "string") ?? "";
  return (
    <div class={`call ${done?.status ?? "running"} ${call.parent && "nested"}`}>
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon class={done ? "status" : "status spin"} role="img" aria-label={done?.status ?? "running"} />
          <code class="clip">{call.tool}</code>
          <span class="clip grow muted">{visible(subject.slice(0, 200))}</span>
          {done?.outside && <Badge>outside content</Badge>}
          {done?.status === "denied" && <Badge tone="warn">denied</Badge>}
          <ChevronRight class="fold" />
        </summary>
        {isOpen && (
          <div class="within">
            <small>Arguments</small>
            <Preview text={JSON.stringify(call.arguments, null, 2)} />
            {done && <small>Result</small>}
            {done && <Preview text={done.output || "(nothing)"} />}
            {done?.tool === "delegate" && typeof done.details.session === "string" && (
              <a href={`#/chat/${done.details.session}`}>See what the subagent did</a>
            )}
          </div>
        )}
      </details>
      {!!done?.repairs.length && (
        <p class="aside">
          <Wrench /> <span>Repaired: {done.repairs.join("; ")}</span>
        </p>
      )}
      {done && done.status !== "ok" && !isOpen && (
        <p class="aside">
          <span>{done.output.slice(0, 600)}</span>
        </p>
      )}
      {diff && <Preview text={diff} />}
      {done && <Images images={done.images} />}
    </div>
  );
}

export function Images({ images }: { images: Image[] }) {
  if (!images.length) return null;
  return (
    <div class="row images">
      {images.map((image, at) => (
        <img key={at} src={`data:${image.media_type};base64,${image.base64}`} alt={`Attachment ${at + 1}`} />
      ))}
    </div>
  );
}
