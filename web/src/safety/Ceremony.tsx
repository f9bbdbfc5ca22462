/** The steps that loosen a toggle: the warning and its phrase, the password, then the cap. */
import type { TargetedInputEvent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, at, post, remove } from "../api";
import { Button, Dialog, Field, Form } from "../parts/controls";
import { Problem, Prose } from "../parts/layout";
import { messageOf, toast } from "../parts/toasts";
import { confirmed, NewPassword } from "./Access";

export interface Toggle {
  key: string;
  restrictive: string;
  permissive: string;
  phrase: string;
  warning: string[];
  cap: { kind: "number" | "patterns" | "paths"; label: string; number: number } | null;
}

export interface Attempt {
  toggle: Toggle;
  ticket: string;
  sets_password: boolean;
}

const LASTING: [string, string][] = [
  ["3600", "For an hour"],
  ["28800", "For eight hours"],
  ["604800", "For a week"],
  ["", "Until I tighten it"],
];

/** A phone's keyboard may put in a whole word at once, but never several. */
const isPaste = ({ inputType = "", data }: InputEvent) =>
  /^insertFrom(Paste|Drop|Yank)/.test(inputType) || /\S\s+\S/.test(data ?? "");

export function Ceremony({ toggle, ticket, sets_password, onEnd }: Attempt & { onEnd: () => void }) {
  const [step, setStep] = useState<"phrase" | "password" | "finish">("phrase");
  const [refusal, setRefusal] = useState("");
  const body = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (step !== "phrase") body.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }, [step]);

  const end = () => {
    onEnd();
    // If this does not arrive, the server ends the attempt at the next one.
    remove(at`/ceremonies/${ticket}`).catch(() => {});
  };
  const take = async (values: object, then: () => void) => {
    try {
      await post(at`/ceremonies/${ticket}/${step}`, values);
      then();
    } catch (error) {
      if (error instanceof ApiError && error.status === 403) setRefusal(error.message);
      else throw error;
    }
  };
  const sayPhrase = (text: string | undefined, pasted: boolean) =>
    take({ text, pasted }, () => setStep("password"));
  const watch = (event: TargetedInputEvent<HTMLInputElement>) => {
    if (isPaste(event))
      sayPhrase(event.currentTarget.value, true).catch((error) => setRefusal(messageOf(error)));
  };
  const finish = ({ cap, lasts }: Record<string, string>) =>
    take({ cap, lasts: Number(lasts) || null }, () => {
      toast(`${toggle.key} is loosened.`);
      end();
    });
  const cancel = <Button onClick={end}>{refusal ? "Close" : "Cancel"}</Button>;

  return (
    <Dialog title={`Loosen ${toggle.key}`} onClose={end}>
      <div class="stack ceremony" ref={body} key={step}>
        <dl>
          <dt>Now</dt>
          <dd>
            <Prose text={toggle.restrictive} />
          </dd>
          <dt>After</dt>
          <dd>
            <Prose text={toggle.permissive} />
          </dd>
        </dl>
        {refusal ? (
          <>
            <Problem text={refusal} />
            <div class="row end">{cancel}</div>
          </>
        ) : step === "phrase" ? (
          <Form submit="Continue" others={cancel} onSubmit={({ text }) => sayPhrase(text, false)}>
            <ol>
              {toggle.warning.map((point) => (
                <li key={point}>
                  <Prose text={point} />
                </li>
              ))}
            </ol>
            <label class="field">
              <span>Type this phrase, without pasting it</span>
              <q>{toggle.phrase}</q>
              <input
                name="text"
                autoComplete="off"
                autocapitalize="off"
                spellcheck={false}
                required
                onInput={watch}
              />
            </label>
          </Form>
        ) : step === "password" ? (
          <Form
            submit="Continue"
            others={cancel}
            onSubmit={(typed) =>
              take({ text: sets_password ? confirmed(typed) : typed.text }, () => setStep("finish"))
            }
          >
            {sets_password ? (
              <NewPassword />
            ) : (
              <Field label="Password" name="text" type="password" autoComplete="current-password" required />
            )}
          </Form>
        ) : (
          <Form submit="Loosen" others={cancel} onSubmit={finish}>
            {toggle.cap?.kind === "number" ? (
              <Field label={toggle.cap.label} name="cap" initial={String(toggle.cap.number)} required />
            ) : (
              toggle.cap && (
                <Field label={toggle.cap.label} name="cap" type="lines" hint="One on each line." required />
              )
            )}
            <Field label="How long" name="lasts" options={LASTING} />
          </Form>
        )}
      </div>
    </Dialog>
  );
}
