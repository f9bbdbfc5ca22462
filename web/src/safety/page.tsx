/** Safety: toggles, grants, the vault, the audit and access. */
import "./safety.css";
import { OctagonX, Shield } from "lucide-preact";
import { post } from "../api";
import { Button } from "../parts/controls";
import { Sheet, Tabs } from "../parts/layout";
import type { Page } from "../shell/pages";
import { useServerState } from "../shell/state";
import { Access } from "./Access";
import { Audit } from "./Audit";
import { Grants } from "./Grants";
import { Toggles } from "./Toggles";
import { Vault } from "./Vault";

const TABS = { toggles: "Toggles", grants: "Grants", vault: "Vault", audit: "Audit", access: "Sign-in" };
const VIEWS = { toggles: Toggles, grants: Grants, vault: Vault, audit: Audit, access: Access };

export const page: Page = { path: "safety", title: "Safety", icon: Shield, order: 80, View };

function View({ rest: [named = ""] }: { rest: string[] }) {
  const { stopped } = useServerState();
  const tab = Object.hasOwn(VIEWS, named) ? (named as keyof typeof VIEWS) : "toggles";
  const Tab = VIEWS[tab];
  return (
    <Sheet
      title="Safety"
      about="What the agent may do, and the record of what it did."
      actions={
        <Button icon={OctagonX} tone="danger" disabled={!!stopped} onClick={() => post("/stop")}>
          Stop everything
        </Button>
      }
    >
      <Tabs page="safety" tabs={TABS} current={tab} />
      <Tab />
    </Sheet>
  );
}
