/** The pieces that pages are laid out with. */
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Loaded } from "../api";

interface Titled {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Sheet({ title, about, actions, children }: Titled) {
  return (
    <div class="sheet">
      <header class="heading">
        <div class="grow">
          <h1>{title}</h1>
          {about && <p>{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, about, actions, children }: Titled) {
  return (
    <section class="stack" aria-label={title}>
      <header class="heading">
        <div class="grow">
          <h2>{title}</h2>
          {about && <p>{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** One line of a `card`. */
export function Item(props: Omit<Titled, "title"> & { title: ComponentChildren }) {
  return (
    <div class="item">
      <div class="row">
        <div class="grow">
          <div class="title">{props.title}</div>
          {props.about && <p>{props.about}</p>}
        </div>
        {props.actions && <div class="row tight">{props.actions}</div>}
      </div>
      {props.children}
    </div>
  );
}

export function Tabs({
  page,
  tabs,
  current,
}: {
  page: string;
  tabs: Record<string, string>;
  current: string;
}) {
  return (
    <nav class="tabs" aria-label="Sections">
      {Object.entries(tabs).map(([key, title]) => (
        <a key={key} href={`#/${page}/${key}`} aria-current={key === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <props.icon />
      <h3>{props.title}</h3>
      <p>{props.children}</p>
    </div>
  );
}

export type Tone = "good" | "warn" | "danger" | "";

export function Badge({ tone = "", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** The server writes commands between backticks. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function Problem({ text, tone = "danger" }: { text: string; tone?: Tone }) {
  return (
    <p class={`note ${tone}`} role="alert">
      <CircleAlert />
      <span>
        <Prose text={text} />
      </span>
    </p>
  );
}

/** Shows what was loaded, or why it was not. */
export function When<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (loaded.error?.status) return <Problem text={loaded.error.message} />;
  if (loaded.data === undefined) return <div class="loading" role="progressbar" aria-label="Loading" />;
  return <>{children(loaded.data)}</>;
}

interface GroupProps<T> extends Omit<Titled, "children"> {
  items: T[];
  children: (item: T) => ComponentChildren;
  /** Stands in when there are no items. Without it, the whole section is left out. */
  empty?: ComponentChildren;
}

/** A section that is one card of items. */
export function Group<T>({ items, children, empty, ...heading }: GroupProps<T>) {
  if (!items.length && !empty) return null;
  return (
    <Section {...heading}>{items.length ? <div class="card">{items.map(children)}</div> : empty}</Section>
  );
}
