/** A timeline as it plays: the graph, the thoughts and calls of that moment, and the controls. */
import { ArrowLeft, List as ListIcon, Pause, Play, SkipBack, SkipForward } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../parts/controls";
import { Badge, type Tone } from "../parts/layout";
import { plural } from "../parts/words";
import { Detail, Dot, List, Space } from "./Graph";
import { LAYERS } from "./lines";
import type { Player } from "./player";

const SPEEDS = [0.5, 1, 2, 4, 8];
const MOMENTS = 60;
const ROLES = new Map(Object.entries({ user: "Message", recall: "Recalled", reasoning: "Reasoning" }));
const TONES = new Map<string, Tone>(Object.entries({ ok: "good", error: "danger", denied: "warn" } as const));

const clock = (time: number) => `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;

export function Playback({ player, onBack }: { player: Player; onBack: () => void }) {
  const [focus, setFocus] = useState<number | null>(null);
  const [selected, onSelect] = useState<string | null>(null);
  const [form, setForm] = useState<"space" | "list" | "no WebGL">("space");
  usePlaying(player);
  const { opening } = player;
  const node = player.nodes.get(selected ?? "");
  const graph = { player, focus, selected: node?.id ?? null, onSelect };
  const kinds = new Set<string>();
  for (const each of player.nodes.values()) kinds.add(each.kind);

  return (
    <div class="timeline">
      <header class="row">
        <Button icon={ArrowLeft} label="All timelines" tone="quiet" onClick={onBack} />
        <div class="grow">
          <h1 class="clip">{opening?.title || (opening?.anonymized ? "An anonymized run" : "A run")}</h1>
          {opening?.note && <small>{opening.note}</small>}
        </div>
        {form === "no WebGL" ? (
          <Badge>No WebGL here</Badge>
        ) : (
          <Button
            icon={ListIcon}
            pressed={form === "list"}
            onClick={() => setForm(form === "list" ? "space" : "list")}
          >
            List
          </Button>
        )}
      </header>
      <div class="timeline-graph">
        <nav class="row tight" aria-label="Layers">
          {[null, ...LAYERS.keys()].map((layer) => (
            <Button key={layer} tone="quiet" pressed={focus === layer} onClick={() => setFocus(layer)}>
              {layer === null ? "all" : LAYERS[layer]}
            </Button>
          ))}
        </nav>
        {form === "space" ? <Space {...graph} onFail={() => setForm("no WebGL")} /> : <List {...graph} />}
        <footer class="row">
          {[...kinds].slice(0, 20).map((kind) => (
            <small key={kind} class="nowrap">
              <Dot kind={kind} /> {kind}
            </small>
          ))}
          <small class="timeline-counts">
            {plural(player.nodes.size, "node")}, {plural(player.edges.size, "edge")}
          </small>
        </footer>
      </div>
      <aside>
        {node && <Detail player={player} node={node} onSelect={onSelect} />}
        <Moments key={Boolean(node)} player={player} />
      </aside>
      <Controls player={player} />
    </div>
  );
}

/** Draws again at each change, and gives the player a clock while it plays. */
function usePlaying(player: Player): void {
  const [, setCount] = useState(0);
  useLayoutEffect(() => player.listen(() => setCount((count) => count + 1)), [player]);
  useEffect(() => {
    if (!player.playing) return;
    let before = performance.now();
    const timer = setInterval(() => {
      const now = performance.now();
      if (player.playing) player.advance(Math.min(now - before, 250) / 1000);
      before = now;
    }, 33);
    return () => clearInterval(timer);
  }, [player, player.playing]);
}

function Moments({ player }: { player: Player }) {
  const list = useRef<HTMLOListElement>(null);
  const moments = player.latest(MOMENTS);
  useLayoutEffect(() => list.current?.scrollTo(0, list.current.scrollHeight), [moments.at(-1)?.[0]]);
  return (
    <ol class="timeline-moments" ref={list} aria-label="Thoughts and calls">
      {!moments.length && <li class="muted">Nothing has been said yet.</li>}
      {moments.map(([time, line]) => (
        <li key={time} data-role={line.type === "agent_thought" ? line.role : "call"}>
          <div class="row">
            {line.type === "agent_thought" ? (
              <small class="grow">{ROLES.get(line.role) ?? "Model"}</small>
            ) : (
              <>
                <code class="grow clip">{line.tool}</code>
                {line.status && <Badge tone={TONES.get(line.status)}>{line.status}</Badge>}
              </>
            )}
            <small>{clock(time)}</small>
          </div>
          <p>{line.type === "agent_thought" ? line.text : Object.values(line.arguments).join(" · ")}</p>
        </li>
      ))}
    </ol>
  );
}

function Controls({ player }: { player: Player }) {
  const { time, duration, playing } = player;
  const stops = player.checkpointTimes;
  // Half a second of grace, or a player that is playing could never go further back than one.
  const back = () => player.seek(stops.findLast((stop) => stop < time - 0.5) ?? 0);
  const forward = () => player.seek(stops.find((stop) => stop > time) ?? duration);
  return (
    <footer class="row">
      <Button icon={SkipBack} label="Previous checkpoint" tone="quiet" onClick={back} />
      <Button
        icon={playing ? Pause : Play}
        label={playing ? "Pause" : "Play"}
        tone="primary"
        onClick={() => player.toggle()}
      />
      <Button icon={SkipForward} label="Next checkpoint" tone="quiet" onClick={forward} />
      <input
        class="grow"
        type="range"
        aria-label="Time"
        aria-valuetext={clock(time)}
        max={duration}
        step="any"
        value={time}
        onInput={(event) => player.seek(event.currentTarget.valueAsNumber)}
      />
      <small class="nowrap">
        {clock(time)} / {clock(duration)}
      </small>
      <select
        aria-label="Speed"
        value={player.speed}
        onInput={(event) => {
          player.speed = Number(event.currentTarget.value);
        }}
      >
        {SPEEDS.map((speed) => (
          <option key={speed} value={speed}>
            {speed}×
          </option>
        ))}
      </select>
    </footer>
  );
}
