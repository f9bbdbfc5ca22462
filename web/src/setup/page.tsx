/** Choosing a model: the first thing that a new home needs. */
import "./setup.css";
import { Cloud, Cpu, Package, Radar, Server } from "lucide-preact";
import { useState } from "preact/hooks";
import { post, useApi } from "../api";
import { Field, Form } from "../parts/controls";
import { Problem, Sheet, When } from "../parts/layout";
import type { Page } from "../shell/pages";
import { useServerState } from "../shell/state";

interface Choices {
  hosted: { name: string; suggested: string; in_environment: boolean; in_vault: boolean }[];
  base_url: string;
}

type Choose = (choice: Record<string, string | undefined>) => Promise<void>;

const WAYS = {
  found: { icon: Radar, title: "Ready to use", about: "Running here, or with a key that you have set" },
  hosted: { icon: Cloud, title: "A hosted provider", about: "Anthropic, OpenAI, Google and others" },
  own: { icon: Server, title: "Your own server", about: "Any OpenAI-compatible address" },
  embedded: { icon: Package, title: "Embedded", about: "A small model, for trying things out" },
};
const SUBMIT = "Test and save";

export const page: Page = { path: "setup", title: "Set-up", icon: Cpu, View };

function View() {
  const { model } = useServerState();
  const choices = useApi<Choices>("/setup");
  const found = useApi<{ name: string; reason: string }[]>("/setup/found");
  const [picked, pick] = useState<string>();
  const [saved, setSaved] = useState<{ greeting: string; beaten_by: string[] }>();
  const way = picked ?? (found.data?.length === 0 ? "hosted" : "found");
  const choose: Choose = async (choice) => {
    // Without this address, the chat would take this page's place as soon as there is a model.
    location.hash = "#/setup";
    pick(way);
    setSaved(undefined);
    setSaved(await post("/setup", choice));
  };

  return (
    <div class="setup">
      <Sheet
        title={model ? "Choose a model" : "Welcome to Memagen"}
        about={
          model
            ? `The agent uses ${model}. Another takes its place only once it has answered a test call.`
            : "First, choose the model that the agent thinks with. You can change it at any time."
        }
      >
        <fieldset class="ways" aria-label="Where the model runs">
          {Object.entries(WAYS).map(([key, each]) => (
            <label key={key} class="card">
              <input type="radio" name="way" checked={key === way} onChange={() => pick(key)} />
              <each.icon />
              <strong>{each.title}</strong>
              <small>{each.about}</small>
            </label>
          ))}
        </fieldset>
        <When loaded={choices}>
          {({ hosted, base_url }) => (
            <div class="card padded" key={way}>
              {way === "found" && (
                <When loaded={found}>
                  {(models) => <Found models={models} choose={(it) => choose({ ...it, base_url })} />}
                </When>
              )}
              {way === "hosted" && <Hosted hosted={hosted} choose={choose} />}
              {way === "own" && (
                <Form submit={SUBMIT} onSubmit={choose}>
                  <Field
                    label="Base URL"
                    name="base_url"
                    type="url"
                    initial={base_url}
                    placeholder="http://127.0.0.1:8001/v1"
                    required
                  />
                  <Field label="Model" name="model" required />
                  <Field label="API key" name="key" type="password" hint="Only if the server asks for one." />
                </Form>
              )}
              {way === "embedded" && (
                <Form submit={SUBMIT} onSubmit={() => choose({ model: "embedded" })}>
                  <p>
                    It runs inside Memagen, with no key and no server. The first use downloads 3.4 GB, which
                    takes a while, and it is too small for real work.
                  </p>
                </Form>
              )}
            </div>
          )}
        </When>
        {saved && (
          <div class="card padded row" role="status">
            <div class="grow">
              <strong>It works, and is saved.</strong>
              <p class="muted">
                The model says: {saved.greeting.slice(0, 200) || "(nothing, but it answered)"}
              </p>
            </div>
            <a class="button primary" href="#/chat">
              Start chatting
            </a>
          </div>
        )}
        {saved?.beaten_by.map((name) => (
          <Problem
            key={name}
            tone="warn"
            text={`\`${name}\` is set, and will beat this choice at the next start.`}
          />
        ))}
      </Sheet>
    </div>
  );
}

function Found({ models, choose }: { models: { name: string; reason: string }[]; choose: Choose }) {
  if (!models.length)
    return <p>No model was found. Start Ollama, llama.cpp or LM Studio, and reload this page.</p>;
  return (
    <Form submit={SUBMIT} onSubmit={choose}>
      <Field
        label="Model"
        name="model"
        options={models.map(({ name, reason }) => [name, `${name}, ${reason}`])}
      />
    </Form>
  );
}

function Hosted({ hosted, choose }: { hosted: Choices["hosted"]; choose: Choose }) {
  const [name, setName] = useState(hosted[0]?.name);
  const provider = hosted.find((each) => each.name === name);
  return (
    <Form submit={SUBMIT} onSubmit={({ model, key }) => choose({ model: `${name}/${model?.trim()}`, key })}>
      <label class="field">
        <span>Provider</span>
        <select value={name} onChange={(event) => setName(event.currentTarget.value)}>
          {hosted.map((each) => (
            <option key={each.name}>{each.name}</option>
          ))}
        </select>
      </label>
      <div class="stack" key={name}>
        <Field label="Model" name="model" initial={provider?.suggested} required />
        {provider?.in_environment ? (
          <small>The key is taken from the environment.</small>
        ) : (
          <Field
            label="API key"
            name="key"
            type="password"
            required={!provider?.in_vault}
            hint={
              provider?.in_vault
                ? "Leave it empty to use the key in the vault."
                : "It is stored encrypted in the vault, and the model never sees it."
            }
          />
        )}
      </div>
    </Form>
  );
}
