/** A call that waits for approval, or a tool's question. */
import "./calls.css";
import { MessageCircleQuestion, ShieldQuestion } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { at, post } from "../api";
import { Button, Form } from "../parts/controls";
import { Badge, Problem } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { filled, SchemaFields } from "../parts/schema";
import { visible } from "../parts/words";
import type { ApprovalRequest, Ask } from "./session";

/** So that a double click on one approval cannot also answer the next, which takes its place. */
const ARMED_AFTER_MS = 400;

export function Asking({ ask, aside }: { ask: Ask; aside?: ComponentChildren }) {
  const path = at`/asks/${ask.id}`;
  if (ask.approval) return <Approval request={ask.approval} path={path} aside={aside} />;
  if (!ask.question) return null;
  const { asker, message, schema } = ask.question;
  return (
    <section class="asking" aria-label={`${asker} asks`}>
      <header class="row">
        <MessageCircleQuestion /> <strong class="grow">{asker} asks</strong> {aside}
      </header>
      <p>{visible(message)}</p>
      <Form
        submit="Answer"
        onSubmit={(typed) => post(path, { values: filled(schema, typed) })}
        others={<Button onClick={() => post(path)}>Decline</Button>}
      >
        <SchemaFields schema={schema} />
      </Form>
    </section>
  );
}

export function Approval(props: { request: ApprovalRequest; path: string; aside?: ComponentChildren }) {
  const { tool, origin, targets, preview, reasons, rule } = props.request;
  const [note, setNote] = useState("");
  const [isArmed, arm] = useState(false);
  useEffect(() => void setTimeout(() => arm(true), ARMED_AFTER_MS), []);
  const answer = (answer: string) => () => post(props.path, { answer, note: answer === "no" ? note : "" });
  return (
    <section class="asking" aria-label={`Approve ${tool}`}>
      <header class="row">
        <ShieldQuestion />
        <strong class="grow">
          <code>{tool}</code> needs your approval
        </strong>
        {origin !== "builtin" && <Badge>from {origin}</Badge>}
        {props.aside}
      </header>
      {targets
        .filter((target) => target !== tool && !preview.includes(target))
        .map((target) => (
          <code key={target} class="muted">
            {visible(target)}
          </code>
        ))}
      <Preview text={preview} />
      {reasons.map((reason) => (
        <Problem key={reason} tone="warn" text={reason} />
      ))}
      <fieldset class="row" disabled={!isArmed}>
        <Button tone="primary" onClick={answer("once")}>
          Allow once
        </Button>
        {rule && <Button onClick={answer("session")}>For this session</Button>}
        {rule && <Button onClick={answer("always")}>Always</Button>}
        <div class="row refusal">
          <input
            class="grow"
            aria-label="A note to the model, if you deny it"
            placeholder="Or say why not…"
            value={note}
            onInput={(event) => setNote(event.currentTarget.value)}
            onKeyDown={(event) => {
              const deny = event.currentTarget.nextElementSibling as HTMLElement;
              if (event.key === "Enter" && !event.isComposing && note) deny.click();
            }}
          />
          <Button tone="danger" onClick={answer("no")}>
            Deny
          </Button>
        </div>
      </fieldset>
      {rule && <small>“For this session” and “Always” allow: {visible(rule)}</small>}
    </section>
  );
}
