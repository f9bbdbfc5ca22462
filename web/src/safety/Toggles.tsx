/** The toggles, with the loosened ones first. */
import { Lock } from "lucide-preact";
import { useState } from "preact/hooks";
import { at, post, useApi } from "../api";
import { Button } from "../parts/controls";
import { Badge, Group, Item, Prose, When } from "../parts/layout";
import { relative } from "../parts/words";
import { type Attempt, Ceremony, type Toggle } from "./Ceremony";

interface Setting {
  key: string;
  state: "restrictive" | "permissive";
  meaning: string;
  cap: string[] | number | null;
  expires: number | null;
  toggle: Toggle;
}

export function Toggles() {
  const [attempt, setAttempt] = useState<Attempt>();
  const loosen = async (toggle: Toggle) =>
    setAttempt({ toggle, ...(await post<Omit<Attempt, "toggle">>(at`/toggles/${toggle.key}/loosen`)) });
  const row = ({ key, state, meaning, cap, expires, toggle }: Setting) => (
    <Item
      key={key}
      title={
        <>
          <code>{key}</code>
          {state === "permissive" && (
            <Badge tone="warn">loosened{expires && `, ends ${relative(expires)}`}</Badge>
          )}
        </>
      }
      about={
        <Prose
          text={state === "permissive" && cap ? `${meaning}. Cap: ${[cap].flat().join(", ")}` : meaning}
        />
      }
      actions={
        state === "permissive" ? (
          <Button icon={Lock} label={`Tighten ${key}`} onClick={() => post(at`/toggles/${key}/tighten`)}>
            Tighten
          </Button>
        ) : (
          <Button tone="quiet" label={`Loosen ${key}`} onClick={() => loosen(toggle)}>
            Loosen…
          </Button>
        )
      }
    />
  );
  return (
    <>
      <When loaded={useApi<Setting[]>("/toggles", 10)}>
        {(settings) => (
          <>
            <Group
              title="Loosened"
              items={settings.filter((each) => each.state === "permissive")}
              actions={<Button onClick={() => post("/toggles/reset")}>Reset all</Button>}
            >
              {row}
            </Group>
            <Group
              title="Restrictive"
              about="Loosening one takes a typed phrase and your password. Tightening takes a click."
              items={settings.filter((each) => each.state === "restrictive")}
            >
              {row}
            </Group>
          </>
        )}
      </When>
      {attempt && <Ceremony key={attempt.ticket} {...attempt} onEnd={() => setAttempt(undefined)} />}
    </>
  );
}
