/** A button or a form. It says which call it makes, and shows that call's approval and result. */
import { useState } from "preact/hooks";
import { at, post } from "../api";
import { Asking } from "../chat/Asking";
import { CallCard } from "../chat/CallCard";
import { propose } from "../chat/draft";
import { useSession } from "../chat/session";
import { Field, Form } from "../parts/controls";
import { Problem } from "../parts/layout";
import { visible } from "../parts/words";

export interface PressableProps {
  label: string;
  tool: string;
  arguments: Record<string, unknown>;
  fields?: {
    name: string;
    label: string;
    type: "text" | "number" | "checkbox" | "date" | "lines";
    options: string[];
    required: boolean;
  }[];
}

export function Pressable({ id, props }: { id: number; props: PressableProps }) {
  const { label, tool, fields = [] } = props;
  const [pressed, setPressed] = useState("");
  const press = async (typed: Record<string, string>) => {
    const values = fields
      .map(({ name, type }) => [name, type === "checkbox" ? name in typed : typed[name]] as const)
      .filter(([, value]) => value !== "");
    if (!tool) return propose([label, ...values.map((pair) => pair.join(": "))].join("\n"));
    const body = { shown: props, values: Object.fromEntries(values) };
    setPressed((await post<{ session: string }>(at`/widgets/${id}/press`, body)).session);
  };
  const fixed = Object.keys(props.arguments).length ? JSON.stringify(props.arguments) : "";
  const effect = (
    <small class="grow">
      {tool ? <code>{visible(`${tool} ${fixed}`)}</code> : "Drafts a message to the agent"}
    </small>
  );
  return (
    <>
      <Form submit={label} onSubmit={press} others={effect}>
        {fields.map((field) => (
          <Field
            key={field.name}
            {...field}
            label={field.label || field.name}
            options={field.options.length ? field.options : undefined}
          />
        ))}
      </Form>
      {pressed && <Outcome key={pressed} id={pressed} />}
    </>
  );
}

function Outcome({ id }: { id: string }) {
  const [isOver, setOver] = useState(false);
  const { entries, calls, asks, notices, running } = useSession(id, isOver);
  if (entries.length && !running) setOver(true);
  return (
    <>
      {entries.map((entry) => entry.type === "CallFinished" && <CallCard key={entry.id} call={entry} open />)}
      {calls.map((call) => (
        <CallCard key={call.call_id} call={call} />
      ))}
      {asks.map((ask) => (
        <Asking key={ask.id} ask={ask} />
      ))}
      {notices.map((notice) => (
        <Problem key={notice} tone="warn" text={notice} />
      ))}
    </>
  );
}
