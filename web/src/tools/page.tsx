/** The tools: what they cost, where they come from, and how to add more. */
import { Wrench } from "lucide-preact";
import { Sheet, Tabs } from "../parts/layout";
import type { Page } from "../shell/pages";
import { Catalog } from "./Catalog";
import { Servers } from "./Servers";
import { Sites } from "./Sites";

const TABS = { catalog: "Catalog", servers: "MCP servers", sites: "Sites" };

export const page: Page = { path: "tools", title: "Tools", icon: Wrench, order: 50, View };

function View({ rest: [named = ""] }: { rest: string[] }) {
  const tab = Object.hasOwn(TABS, named) ? named : "catalog";
  return (
    <Sheet title="Tools" about="The model is shown a few, and finds the others by search when it needs them.">
      <Tabs page="tools" tabs={TABS} current={tab} />
      {tab === "catalog" && <Catalog />}
      {tab === "servers" && <Servers />}
      {tab === "sites" && <Sites />}
    </Sheet>
  );
}
