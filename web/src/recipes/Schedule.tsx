/** A schedule: the form that makes one, and its line, which says what its runs would wait for. */
import { CalendarClock, CalendarX } from "lucide-preact";
import { useState } from "preact/hooks";
import { at, post, remove, useApi } from "../api";
import { Confirm, Field, FormButton } from "../parts/controls";
import { Badge, Item, Problem } from "../parts/layout";
import { filled, type Schema, SchemaFields } from "../parts/schema";
import { moment, relative } from "../parts/words";

export interface Schedule {
  id: string;
  recipe: string;
  version: number;
  cron: string;
  zone: string;
  due: number;
}

/** A value is what follows the minute and the hour in a cron expression. */
const DAYS: [string, string][] = [
  ["* * *", "Every day"],
  ["* * mon-fri", "Monday to Friday"],
  ["* * mon", "Every Monday"],
  ["1 * *", "The first of each month"],
  ["", "By a cron expression"],
];
const MISSED: [string, string][] = [
  ["once", "Run once, late"],
  ["skip", "Skip them"],
  ["all", "Run each of them"],
];

/** Its own fields begin with @, which no parameter's name can. */
export function ScheduleButton({ name, schema }: { name: string; schema: Schema }) {
  const add = (typed: Record<string, string>) => {
    const [hour, minute] = (typed["@time"] ?? "").split(":").map(Number);
    return post(at`/recipes/${name}/schedule`, {
      cron: typed["@cron"] ?? `${minute} ${hour} ${typed["@days"]}`,
      zone: typed["@zone"],
      missed: typed["@missed"],
      rules: typed["@rules"],
      values: filled(schema, typed),
    });
  };
  return (
    <FormButton
      title={`Schedule ${name}`}
      button={{ icon: CalendarClock, children: "Schedule…" }}
      submit="Schedule"
      onSubmit={add}
    >
      <Times />
      <div class="pair">
        <Field label="Time zone" name="@zone" initial={Intl.DateTimeFormat().resolvedOptions().timeZone} />
        <Field label="Missed runs" name="@missed" options={MISSED} />
      </div>
      <SchemaFields schema={schema} />
      <Field
        label="What its runs may do unasked"
        name="@rules"
        type="lines"
        placeholder="fs_write:reports/*"
        hint="One rule on each line, TOOL or TOOL:PATTERN. A step that none covers waits in the inbox."
      />
    </FormButton>
  );
}

function Times() {
  const [isCron, setCron] = useState(false);
  return (
    <div class="pair">
      <Field label="When" name="@days" options={DAYS} onChoose={(days) => setCron(!days)} />
      {isCron ? (
        <Field key="cron" label="Cron expression" name="@cron" placeholder="*/30 9-17 * * mon-fri" required />
      ) : (
        <Field key="time" label="At" name="@time" type="time" initial="08:00" required />
      )}
    </div>
  );
}

export function ScheduleItem({ schedule: { id, recipe, version, cron, zone, due } }: { schedule: Schedule }) {
  type Step = { step: string; does: string; obstacle: string };
  const { data: steps = [] } = useApi<Step[]>(at`/schedules/${id}/steps`);
  const obstacles = steps
    .filter((each) => each.obstacle)
    .map(({ step, does, obstacle }) => `Step ${step}, ${does}: ${obstacle}`);
  return (
    <Item
      title={
        <>
          {recipe} <Badge>version {version}</Badge>
          {steps.length > 0 && !obstacles.length && <Badge tone="good">runs unasked</Badge>}
        </>
      }
      about={
        <>
          <code>{cron}</code> in {zone} · <span title={moment(due)}>next {relative(due)}</span>
        </>
      }
      actions={
        <Confirm icon={CalendarX} verb="Unschedule" what={recipe} onYes={() => remove(at`/schedules/${id}`)}>
          The schedule's grants end with it.
        </Confirm>
      }
    >
      {obstacles.length > 0 && (
        <Problem
          tone="warn"
          text={`${obstacles.join("\n")}\nTo add rules, schedule it again for the same times.`}
        />
      )}
    </Item>
  );
}
