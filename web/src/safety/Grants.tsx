/** What the agent may do without asking. */
import { KeyRound } from "lucide-preact";
import { at, remove, useApi } from "../api";
import { Button } from "../parts/controls";
import { Badge, Empty, Group, Item, When } from "../parts/layout";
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

function limits({ created, expires, uses_left, rate, constraints }: Grant): string {
  const parts = [
    `Granted ${relative(created)}`,
    expires && `ends ${relative(expires)}`,
    uses_left !== null && `${plural(uses_left, "use")} left`,
    rate && `${rate.limit} in ${plural(rate.window / 3600, "hour")}`,
    ...Object.entries(constraints)
      .filter(([, value]) => !`${value}`.startsWith("built_in/"))
      .map(([name, value]) => `${name.replace("_", " ")}: ${value}`),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function Grants() {
  return (
    <When loaded={useApi<{ stored: Grant[]; flags: string[] }>("/grants", 10)}>
      {({ stored, flags }) => (
        <>
          <Group
            title="Standing grants"
            about="A call that one of these covers runs without a question."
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
