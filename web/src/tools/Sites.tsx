/** Sites whose forms, or whose API description, became tools. */
import { Globe, Plus, RefreshCw, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { at, post, remove, useApi } from "../api";
import { Button, Confirm, Dialog, Field, Form, FormButton } from "../parts/controls";
import { Empty, Group, Item, Problem, When } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { plural } from "../parts/words";

interface Site {
  name: string;
  tools: number;
  locations: string[];
}

interface Proposal {
  ticket: string;
  summary: string;
  notes: string[];
  has_changes: boolean;
}

const MOST_NOTES = 8;

export function Sites() {
  const [proposal, setProposal] = useState<Proposal>();
  const inspect = async (path: string, values?: object) => setProposal(await post(path, values));
  const add = (
    <FormButton
      title="Add a site"
      button={{ icon: Plus, children: "Add a site" }}
      submit="Show its tools"
      onSubmit={(values) => inspect("/sites/inspect", values)}
    >
      <Field
        label="Address"
        name="location"
        placeholder="https://example.org"
        hint="A page, or an OpenAPI description. It may be a file in the workspace."
        required
      />
      <Field label="Name" name="name" hint="By default, the host's or the file's." />
      <Field label="Base URL" name="server" hint="Only if the description or the saved page names none." />
    </FormButton>
  );
  return (
    <>
      <When loaded={useApi<Site[]>("/sites")}>
        {(sites) => (
          <Group
            title="Sites"
            about="A site's forms, or its API, become tools. You see them before they are added."
            actions={add}
            items={sites}
            empty={
              <Empty icon={Globe} title="No sites yet">
                Add the address of a page with a form, or of an OpenAPI description.
              </Empty>
            }
          >
            {({ name, tools, locations }) => (
              <Item
                key={name}
                title={name}
                about={`${plural(tools, "tool")} · ${locations.join(", ")}`}
                actions={
                  <>
                    <Button
                      icon={RefreshCw}
                      label={`Read ${name} again`}
                      tone="quiet"
                      onClick={() => inspect(at`/sites/${name}/inspect`)}
                    />
                    <Confirm icon={Trash2} verb="Remove" what={name} onYes={() => remove(at`/sites/${name}`)}>
                      Its tools, grants and cookies go with it.
                    </Confirm>
                  </>
                }
              />
            )}
          </Group>
        )}
      </When>
      {proposal && <Review {...proposal} close={() => setProposal(undefined)} />}
    </>
  );
}

function Review({ ticket, summary, notes, has_changes, close }: Proposal & { close: () => void }) {
  const take = async () => {
    if (has_changes) await post("/sites", { ticket });
    close();
  };
  return (
    <Dialog title="What the site offers" onClose={close}>
      <Form submit={has_changes ? "Take these tools" : "Done"} onSubmit={take}>
        <Preview text={summary} />
        {notes.length > 0 && <Problem tone="warn" text={notes.slice(0, MOST_NOTES).join("\n")} />}
      </Form>
    </Dialog>
  );
}
