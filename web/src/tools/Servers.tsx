/** MCP servers, with their health as of the last contact. */
import { Plug, Plus, RefreshCw, ShieldCheck, Trash2 } from "lucide-preact";
import { at, post, remove, useApi } from "../api";
import { Button, Confirm, Field, FormButton } from "../parts/controls";
import { Badge, Empty, Group, Item, Problem, type Tone, When } from "../parts/layout";
import { plural } from "../parts/words";

interface Server {
  name: string;
  status: string;
  target: string;
  tools: number;
  quarantined: string[];
  problem: string;
}

const TONES: Record<string, Tone> = { ok: "good", failed: "danger", new: "" };
const TRUST: [string, string][] = [
  ["ask", "Nothing: ask me each time"],
  ["read-only", "The tools that it marks as read-only"],
  ["all", "All of its tools"],
];

export function Servers() {
  const add = (
    <FormButton
      title="Add an MCP server"
      button={{ icon: Plus, children: "Add a server" }}
      submit="Add and connect"
      onSubmit={(values) => post("/servers", values)}
    >
      <Field label="Name" name="name" placeholder="time" required />
      <Field
        label="Command or URL"
        name="target"
        placeholder="uvx mcp-server-time"
        hint="A command runs as you, outside the sandbox. Add only what you trust."
        required
      />
      <Field
        label="Variables or headers"
        name="variables"
        type="lines"
        hint="NAME=VALUE, one on each line. Keys go into the vault."
      />
      <Field label="What runs without asking" name="trust" options={TRUST} />
    </FormButton>
  );
  return (
    <When loaded={useApi<Server[]>("/servers", 10)}>
      {(servers) => (
        <Group
          title="Servers"
          about="Each starts when one of its tools is first called."
          actions={add}
          items={servers}
          empty={
            <Empty icon={Plug} title="No servers yet">
              Add one here, or bring those of another client with <code>memagen mcp import FILE</code>.
            </Empty>
          }
        >
          {(server) => <ServerItem key={server.name} server={server} />}
        </Group>
      )}
    </When>
  );
}

function ServerItem({ server: { name, status, target, tools, quarantined, problem } }: { server: Server }) {
  return (
    <Item
      title={
        <>
          {name} <Badge tone={TONES[status] ?? "warn"}>{status}</Badge>
          {quarantined.length > 0 && <a href="#/inbox">Review {plural(quarantined.length, "change")}</a>}
        </>
      }
      about={
        <>
          {plural(tools, "tool")} · <code>{target}</code>
        </>
      }
      actions={
        <>
          <Button
            icon={RefreshCw}
            label={`Check ${name}`}
            tone="quiet"
            onClick={() => post(at`/servers/${name}/refresh`)}
          />
          <FormButton
            title={`Trust in ${name}`}
            button={{ icon: ShieldCheck, label: `Trust in ${name}`, tone: "quiet" }}
            submit="Save"
            onSubmit={(values) => post(at`/servers/${name}/trust`, values)}
          >
            <Field
              label="What runs without asking"
              name="level"
              options={TRUST}
              hint="This replaces its grants."
            />
          </FormButton>
          <Confirm icon={Trash2} verb="Remove" what={name} onYes={() => remove(at`/servers/${name}`)}>
            Its grants, tokens and stored secrets go with it.
          </Confirm>
        </>
      }
    >
      {problem && <Problem text={problem} />}
    </Item>
  );
}
