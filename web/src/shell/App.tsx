/** The frame around every page: the sign-in, the menu and the banners. */
import "./shell.css";
import { Menu, OctagonX, WifiOff } from "lucide-preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { post, useApi } from "../api";
import { Button } from "../parts/controls";
import { Problem } from "../parts/layout";
import { Toasts } from "../parts/toasts";
import { type Page, pages, useAddress } from "./pages";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { type State, StateContext } from "./state";

export function App() {
  const { data: state, error, reload } = useApi<State>("/state", 3);
  if (error?.status === 401 || state?.may_change === false) return <SignIn onDone={reload} />;
  if (!state) return error ? <Problem text={error.message} /> : null;
  return (
    <StateContext.Provider value={state}>
      <Frame state={state} offline={error?.message} />
      <Toasts />
    </StateContext.Provider>
  );
}

function Frame({ state, offline }: { state: State; offline?: string }) {
  const [path = "", ...rest] = useAddress();
  const named = (wanted: string) => pages.find((each) => each.path === wanted);
  const page = named(path) ?? named(state.model ? "chat" : "setup");
  const [menuIsOpen, openMenu] = useState(false);
  useEffect(() => {
    document.title = `${state.waiting ? `(${state.waiting}) ` : ""}${page?.title} · Memagen`;
  }, [page, state.waiting]);

  return (
    <div class="frame" data-menu={menuIsOpen}>
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <Sidebar current={page} rest={rest} onLeave={() => openMenu(false)} />
      <button type="button" class="scrim" aria-label="Close the menu" onClick={() => openMenu(false)} />
      <div class="stage">
        <header class="topbar">
          <Button icon={Menu} label="Menu" tone="quiet" onClick={() => openMenu(true)} />
          <strong>Memagen</strong>
          {state.waiting > 0 && (
            <a class="count" href="#/inbox" aria-label={`${state.waiting} waiting`}>
              {state.waiting}
            </a>
          )}
        </header>
        {offline && (
          <p class="banner warn" role="alert">
            <WifiOff /> <span>The connection is lost. This page goes on when the server is back.</span>
          </p>
        )}
        {state.stopped && (
          <p class="banner danger" role="alert">
            <OctagonX /> <span>The kill switch is on. No tool runs.</span>
            <Button onClick={() => post("/start")}>Resume</Button>
          </p>
        )}
        <main tabIndex={-1}>{page && <Guarded key={page.path} page={page} rest={rest} />}</main>
      </div>
    </div>
  );
}

/** A fault in one page leaves the menu, and so the kill switch, within reach. */
function Guarded({ page, rest }: { page: Page; rest: string[] }) {
  const [fault] = useErrorBoundary((error) => reportError(error));
  return fault ? <Problem text={`This page failed: ${fault}`} /> : <page.View rest={rest} />;
}
