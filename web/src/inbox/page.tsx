/** All that waits for the person. */
import { Inbox as InboxIcon } from "lucide-preact";
import { at, post, useApi } from "../api";
import { Approval, Asking } from "../chat/Asking";
import type { ApprovalRequest, Ask } from "../chat/session";
import { Button } from "../parts/controls";
import { Badge, Empty, Group, Item, Section, Sheet, When } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { relative } from "../parts/words";
import { type Macro, MacroItem } from "../recipes/Macro";
import { type Run, RunItem } from "../recipes/Run";
import { type Change, Changes } from "../selfmod/Changes";
import type { Page } from "../shell/pages";

interface Inbox {
  asks: (Ask & { session: string })[];
  approvals: { id: string; request: ApprovalRequest; created: number }[];
  runs: Run[];
  quarantined: { server: string; tool: string; difference: string; digest: string }[];
  insights: { id: string; text: string; outside: boolean }[];
}

export const page: Page = { path: "inbox", title: "Inbox", icon: InboxIcon, order: 20, View };

function View() {
  const proposals = useApi<Macro[]>("/macros", 30).data?.filter((macro) => macro.status === "proposed") ?? [];
  const changes = useApi<Change[]>("/selfmod", 5).data ?? [];
  return (
    <Sheet title="Inbox" about="What waits for your decision.">
      <When loaded={useApi<Inbox>("/inbox", 3)}>
        {(inbox) => <Waiting {...inbox} proposals={proposals} changes={changes} />}
      </When>
    </Sheet>
  );
}

function Waiting(inbox: Inbox & { proposals: Macro[]; changes: Change[] }) {
  const { asks, approvals, runs, quarantined, insights, proposals } = inbox;
  if (!Object.values(inbox).some((list) => list.length)) {
    return (
      <Empty icon={InboxIcon} title="Nothing waits for you">
        Calls that need your approval come here, with stopped runs, tools that have changed, and what the
        agent proposes to learn.
      </Empty>
    );
  }
  return (
    <>
      {asks.length + approvals.length > 0 && (
        <Section title="Approvals">
          {asks.map((ask) => (
            <Asking key={ask.id} ask={ask} aside={<a href={`#/chat/${ask.session}`}>Open the chat</a>} />
          ))}
          {approvals.map(({ id, request, created }) => (
            <Approval
              key={id}
              request={{ ...request, rule: "" }}
              path={at`/approvals/${id}`}
              aside={
                <small>
                  {relative(created)} · <a href={`#/chat/${request.session}`}>What led to it</a>
                </small>
              }
            />
          ))}
        </Section>
      )}
      <Changes changes={inbox.changes} />
      <Group title="Stopped runs" items={runs}>
        {(run) => <RunItem key={run.id} run={run} />}
      </Group>
      <Group
        title="Quarantined tools"
        about="Their servers changed them. They cannot run until you accept that."
        items={quarantined}
      >
        {({ server, tool, difference, digest }) => (
          <Item
            key={digest}
            title={
              <>
                <code>{tool}</code> <Badge>from {server}</Badge>
              </>
            }
            actions={
              <Button onClick={() => post(at`/servers/${server}/accept`, { tool, digest })}>
                Accept the change
              </Button>
            }
          >
            <Preview text={difference} />
          </Item>
        )}
      </Group>
      <Group
        title="Proposed macros"
        about="Steps that the agent keeps repeating, which could become one tool."
        items={proposals}
      >
        {(macro) => <MacroItem key={macro.id} macro={macro} />}
      </Group>
      <Group
        title="Insights"
        about="What dreams made of your sessions. None is remembered until you keep it."
        items={insights}
      >
        {({ id, text, outside }) => (
          <Item
            key={id}
            title={text}
            about={outside && "It draws on outside content."}
            actions={
              <>
                <Button tone="quiet" onClick={() => post(at`/insights/${id}`, { accept: false })}>
                  Discard
                </Button>
                <Button onClick={() => post(at`/insights/${id}`, { accept: true })}>Keep</Button>
              </>
            }
          />
        )}
      </Group>
    </>
  );
}
