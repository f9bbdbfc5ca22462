/** The vault's entries. A value goes in, and never comes out. */
import { LockKeyhole, Plus, Trash2 } from "lucide-preact";
import { at, post, remove, useApi } from "../api";
import { Confirm, Field, FormButton } from "../parts/controls";
import { Badge, Empty, Group, Item, When } from "../parts/layout";
import { relative } from "../parts/words";

interface Entry {
  name: string;
  hint: string;
  hosts: string[];
  updated: number;
}

export function Vault() {
  const add = (
    <FormButton
      title="Store a secret"
      button={{ icon: Plus, children: "Store a secret" }}
      submit="Store"
      onSubmit={(values) => post("/vault", values)}
    >
      <Field
        label="Name"
        name="name"
        placeholder="github"
        hint="An entry of the same name is replaced."
        required
      />
      <Field label="Value" name="value" type="password" required />
      <Field
        label="Hosts"
        name="hosts"
        placeholder="api.github.com"
        hint="Tools can send it only to these."
      />
    </FormButton>
  );
  return (
    <When loaded={useApi<Entry[]>("/vault")}>
      {(entries) => (
        <Group
          title="Secrets"
          about="Tools can use them, and the model never sees them."
          actions={add}
          items={entries}
          empty={
            <Empty icon={LockKeyhole} title="The vault is empty">
              Store a key here instead of pasting it into a chat. The agent then writes{" "}
              <code>{"{{secret:NAME}}"}</code> in its place.
            </Empty>
          }
        >
          {({ name, hint, hosts, updated }) => (
            <Item
              key={name}
              title={
                <>
                  <code>{name}</code> {hint && <Badge>{hint}</Badge>}
                </>
              }
              about={`${hosts.length ? `For ${hosts.join(", ")}` : "No tool can send it"} · stored ${relative(updated)}`}
              actions={
                <Confirm icon={Trash2} verb="Remove" what={name} onYes={() => remove(at`/vault/${name}`)}>
                  The value cannot be brought back.
                </Confirm>
              }
            />
          )}
        </Group>
      )}
    </When>
  );
}
