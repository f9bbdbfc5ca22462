/** The menu: pages, recent chats, the model, the theme and the kill switch. */
import { Cpu, LogOut, Monitor, Moon, OctagonX, SquarePen, Sun } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { post } from "../api";
import { Button } from "../parts/controls";
import { go, type Page, pages } from "./pages";
import { Recent } from "./Recent";
import { useServerState } from "./state";
import { applyTheme, savedTheme, type Theme } from "./theme";

const THEMES = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

export function Sidebar({ current, rest, onLeave }: { current?: Page; rest: string[]; onLeave: () => void }) {
  const state = useServerState();
  const [theme, setTheme] = useState<Theme>(savedTheme);
  useEffect(() => applyTheme(theme), [theme]);
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      if (event.key === "Escape") onLeave();
      if ((event.ctrlKey || event.metaKey) && event.shiftKey && event.code === "KeyO") {
        event.preventDefault();
        go("chat");
      }
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [onLeave]);
  const listed = pages.filter((page) => page.order).sort((a, b) => Number(a.order) - Number(b.order));
  const session = current?.path === "chat" ? rest[0] : undefined;

  return (
    <aside class="sidebar">
      <div class="brand">
        <img src="/icon.svg" alt="" /> Memagen
        <a
          class="button quiet icon"
          href="#/chat"
          title="New chat (Ctrl+Shift+O)"
          aria-label="New chat"
          onClick={onLeave}
        >
          <SquarePen />
        </a>
      </div>
      <nav aria-label="Pages">
        {listed.map((page) => (
          <a
            key={page.path}
            href={`#/${page.path}`}
            aria-current={page === current && !session ? "page" : undefined}
            onClick={onLeave}
          >
            <page.icon /> {page.title}
            {page.path === "inbox" && state.waiting > 0 && <span class="count">{state.waiting}</span>}
          </a>
        ))}
      </nav>
      <Recent current={session} onLeave={onLeave} />
      <nav aria-label="Model" class="foot">
        <a href="#/setup" title="Choose the model" onClick={onLeave}>
          <Cpu /> <span class="clip">{state.model || "Choose a model"}</span>
        </a>
      </nav>
      <div class="row tight">
        <Button icon={OctagonX} tone="quiet danger" disabled={!!state.stopped} onClick={() => post("/stop")}>
          Kill switch
        </Button>
        <span class="grow" />
        <Button
          icon={THEMES[theme].icon}
          label={`Theme: ${theme}`}
          tone="quiet"
          onClick={() => setTheme(THEMES[theme].next)}
        />
        <Button icon={LogOut} label="Sign out" tone="quiet" onClick={() => post("/sign-out")} />
      </div>
    </aside>
  );
}
