/** Buttons, fields, forms and dialogs. Each shows its own progress and failure. */
import { LoaderCircle, type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem } from "./layout";
import { messageOf, toast } from "./toasts";

interface ButtonProps {
  onClick: () => unknown;
  children?: ComponentChildren;
  icon?: LucideIcon;
  /** Names a button that has only an icon. */
  label?: string;
  tone?: "primary" | "quiet" | "danger" | "quiet danger";
  disabled?: boolean;
  pressed?: boolean;
}

export function Button({ onClick, children, icon: Icon, label, tone, disabled, pressed }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  const click = async () => {
    if (busy) return;
    setBusy(true);
    try {
      await onClick();
    } catch (error) {
      toast(messageOf(error), true);
    }
    setBusy(false);
  };
  return (
    <button
      type="button"
      class={`button ${tone ?? ""} ${children ? "" : "icon"}`}
      title={label}
      aria-label={label}
      aria-busy={busy}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={click}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  type?: "text" | "password" | "number" | "url" | "date" | "time" | "checkbox" | "lines";
  /** Makes it a choice. A pair is a value and its label. */
  options?: (string | [string, string])[];
  onChoose?: (value: string) => void;
  initial?: string;
  placeholder?: string;
  autoComplete?: string;
  required?: boolean;
}

export function Field({
  label,
  hint,
  type = "text",
  options,
  onChoose,
  initial,
  autoComplete = "off",
  ...rest
}: FieldProps) {
  const id = useId();
  const shared = { id, "aria-describedby": hint && `${id}-hint`, ...rest };
  const typed = { ...shared, autoComplete, defaultValue: initial, spellcheck: false };
  return (
    <div class={`field ${type}`}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared} onChange={(event) => onChoose?.(event.currentTarget.value)}>
          {options
            .map((option) => (typeof option === "string" ? [option, option] : option))
            .map(([value, text]) => (
              <option key={value} value={value} selected={value === initial}>
                {text}
              </option>
            ))}
        </select>
      ) : type === "lines" ? (
        <textarea rows={3} {...typed} />
      ) : type === "checkbox" ? (
        <input type="checkbox" value="true" defaultChecked={initial === "true"} {...shared} />
      ) : (
        <input type={type as "text"} step="any" {...typed} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FormProps {
  submit: string;
  onSubmit: (values: Record<string, string>) => unknown;
  children?: ComponentChildren;
  /** Buttons beside the one that submits. */
  others?: ComponentChildren;
  tone?: "primary" | "danger";
}

export function Form({ submit, onSubmit, children, others, tone = "primary" }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  const send = async (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setProblem("");
    try {
      await onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
    } catch (error) {
      setProblem(messageOf(error));
    }
    setBusy(false);
  };
  return (
    <form class="stack" onSubmit={send}>
      {children}
      {problem && <Problem text={problem} />}
      <div class="row end">
        {others}
        <button type="submit" class={`button ${tone}`} aria-busy={busy}>
          {busy && <LoaderCircle class="spin" />}
          {submit}
        </button>
      </div>
    </form>
  );
}

export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <header class="row">
        <h2 class="grow">{props.title}</h2>
        <Button icon={X} label="Close" tone="quiet" onClick={() => dialog.current?.close()} />
      </header>
      {props.children}
    </dialog>
  );
}

interface FormButtonProps extends Omit<FormProps, "others"> {
  title: string;
  button: Omit<ButtonProps, "onClick">;
}

/** A button that opens a form in a dialog, which closes when the form has gone through. */
export function FormButton({ title, button, onSubmit, ...form }: FormButtonProps) {
  const [isOpen, open] = useState(false);
  const submit = async (values: Record<string, string>) => {
    await onSubmit(values);
    open(false);
  };
  return (
    <>
      <Button {...button} onClick={() => open(true)} />
      {isOpen && (
        <Dialog title={title} onClose={() => open(false)}>
          <Form {...form} onSubmit={submit} />
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  icon: LucideIcon;
  verb: string;
  what: string;
  onYes: () => unknown;
  /** What follows from it. */
  children: ComponentChildren;
}

/** A small button for what cannot be taken back, which asks first. */
export function Confirm({ icon, verb, what, onYes, children }: ConfirmProps) {
  const button = { icon, label: `${verb} ${what}`, tone: "quiet danger" } as const;
  return (
    <FormButton title={`${verb} ${what}?`} button={button} submit={verb} tone="danger" onSubmit={onYes}>
      <p>{children}</p>
    </FormButton>
  );
}
