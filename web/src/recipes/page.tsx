/** Recipes, their schedules and runs, and macros. */
import { Play, Plus, Trash2, Workflow } from "lucide-preact";
import { at, post, remove, useApi } from "../api";
import { Button, Confirm, FormButton } from "../parts/controls";
import { pick, upload } from "../parts/files";
import { Badge, Empty, Group, Item, Sheet, When } from "../parts/layout";
import { filled, type Schema, SchemaFields } from "../parts/schema";
import { toast } from "../parts/toasts";
import type { Page } from "../shell/pages";
import { type Macro, MacroItem, type Routine, Steps } from "./Macro";
import { type Run, RunItem } from "./Run";
import { type Schedule, ScheduleButton, ScheduleItem } from "./Schedule";

type Recipe = Routine & { version: number; schema: Schema };

interface Overview {
  recipes: Recipe[];
  schedules: Schedule[];
  runs: Run[];
}

export const page: Page = { path: "recipes", title: "Recipes", icon: Workflow, order: 60, View };

async function add() {
  for (const file of await pick({ accept: ".yaml,.yml,.json" })) {
    const { name, version } = await post<Recipe>("/recipes", { data: (await upload(file)).data });
    toast(`${name} is at version ${version}.`);
  }
}

function View() {
  const macros = useApi<Macro[]>("/macros").data ?? [];
  return (
    <Sheet
      title="Recipes"
      about="Work that runs the same way each time, by hand or on a schedule."
      actions={
        <Button icon={Plus} onClick={add}>
          Add a recipe file
        </Button>
      }
    >
      <When loaded={useApi<Overview>("/recipes", 2)}>
        {({ recipes, schedules, runs }) => (
          <>
            {recipes.length ? (
              <div class="card">
                {recipes.map((recipe) => (
                  <RecipeItem key={recipe.name} recipe={recipe} />
                ))}
              </div>
            ) : (
              <Empty icon={Workflow} title="No recipes yet">
                A recipe is a YAML file with a <code>name</code> and <code>steps</code>: tool calls, tasks for
                the agent, and approvals. Add one here, and then run it or give it a schedule.
              </Empty>
            )}
            <Group title="Schedules" about="They fire while this server or a worker runs." items={schedules}>
              {(schedule) => <ScheduleItem key={schedule.id} schedule={schedule} />}
            </Group>
            <Group title="Runs" items={runs}>
              {(run) => <RunItem key={run.id} run={run} />}
            </Group>
          </>
        )}
      </When>
      <Group title="Macros" about="Learned from steps that the agent repeated." items={macros}>
        {(macro) => <MacroItem key={macro.id} macro={macro} />}
      </Group>
    </Sheet>
  );
}

function RecipeItem({ recipe: { name, version, description, schema, steps } }: { recipe: Recipe }) {
  return (
    <Item
      title={
        <>
          {name} <Badge>version {version}</Badge>
        </>
      }
      about={description}
      actions={
        <>
          <FormButton
            title={`Run ${name}`}
            button={{ icon: Play, children: "Run…" }}
            submit="Run"
            onSubmit={(typed) => post(at`/recipes/${name}/run`, { values: filled(schema, typed) })}
          >
            <Steps steps={steps} />
            <SchemaFields schema={schema} />
            <small>A step that needs your approval waits in the inbox.</small>
          </FormButton>
          <ScheduleButton name={name} schema={schema} />
          <Confirm icon={Trash2} verb="Remove" what={name} onYes={() => remove(at`/recipes/${name}`)}>
            Its schedules go with it. Runs that have begun keep their copy.
          </Confirm>
        </>
      }
    />
  );
}
