/** What the agent may do without asking. */
import { KeyRound, Plus } from "lucide-preact";
import { at, post, remove, useApi } from "../api";
import { Button, Field, FormButton } from "../parts/controls";
import { Badge, Empty, Group, Item, When } from "../parts/layout";
import { toast } from "../parts/toasts";
import { plural, relative } from "../parts/words";

interface Grant {
  id: string;
  rule: string;
  constraints: Record<string, unknown>;
  session: string;
  created: number;
  expires: number | null;
  uses_left: number | null;
  rate: { limit: number; window: number } | null;
}

const LASTING: [string, string][] = [
  ["3600", "For an hour"],
  ["86400", "For a day"],
  ["604800", "For a week"],
  ["", "Until I revoke it"],
];

function limits({ rule, created, expires, uses_left, rate, constraints }: Grant): string {
  const parts = [
    `Granted ${relative(created)}`,
    expires && `ends ${relative(expires)}`,
    uses_left !== null && `${plural(uses_left, "use")} left`,
    rate && `${rate.limit} in ${plural(rate.window / 3600, "hour")}`,
    ...Object.entries(constraints)
      .filter(([, value]) => value !== rule && !`${value}`.startsWith("built_in/"))
      .map(([name, value]) => `${name.replace("_", " ")}: ${value}`),
  ];
  return parts.filter(Boolean).join(" · ");
}

function AddGrant() {
  const add = async ({ rule, uses, lasts, here }: Record<string, string>) => {
    const values = { rule, uses: uses || null, lasts: lasts || null, here: !!here };
    const { warning } = await post<{ warning: string }>("/grants", values);
    if (warning) toast(warning, true);
  };
  return (
    <FormButton
      title="Add a grant"
      button={{ icon: Plus, children: "Add a grant" }}
      submit="Grant"
      onSubmit={add}
    >
      <Field
        label="Rule"
        name="rule"
        placeholder="shell_execute:pytest *"
        hint="TOOL or TOOL:PATTERN, where the pattern is a path, a command, a URL or a recipient. Both take *."
        required
      />
      <div class="pair">
        <Field label="How long" name="lasts" options={LASTING} initial="86400" />
        <Field label="Most uses" name="uses" type="number" placeholder="No limit" />
      </div>
      <Field label="Only in this workspace" name="here" type="checkbox" initial="true" />
    </FormButton>
  );
}

export function Grants() {
  return (
    <When loaded={useApi<{ stored: Grant[]; flags: string[] }>("/grants", 10)}>
      {({ stored, flags }) => (
        <>
          <Group
            title="Standing grants"
            about="A call that one of these covers runs without a question."
            actions={<AddGrant />}
            items={stored}
            empty={
              <Empty icon={KeyRound} title="Nothing is granted">
                Answer an approval with “For this session” or “Always”, and its rule is listed here.
              </Empty>
            }
          >
            {(grant) => (
              <Item
                key={grant.id}
                title={
                  <>
                    <code>{grant.rule}</code>
                    {grant.session && (
                      <Badge>{grant.session.startsWith("schedule-") ? "one schedule" : "one session"}</Badge>
                    )}
                  </>
                }
                about={limits(grant)}
                actions={
                  <Button tone="danger" onClick={() => remove(at`/grants/${grant.id}`)}>
                    Revoke
                  </Button>
                }
              />
            )}
          </Group>
          <Group title="Given with --allow" about="They hold until this server ends." items={flags}>
            {(rule) => <Item key={rule} title={<code>{rule}</code>} />}
          </Group>
        </>
      )}
    </When>
  );
}
