/** The timeline page: a choice of sessions and files, and the one that is playing. */
import "./timeline.css";
import { FolderOpen, Orbit } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { follow, post, useApi } from "../api";
import { Button } from "../parts/controls";
import { pick, upload } from "../parts/files";
import { Badge, Empty, Item, Sheet, When } from "../parts/layout";
import { relative } from "../parts/words";
import { go, type Page } from "../shell/pages";
import type { Line } from "./lines";
import { Playback } from "./Playback";
import { Player } from "./player";

const LARGEST_UPLOAD = 5 << 20;

interface Session {
  id: string;
  title: string;
  updated: number;
  running: boolean;
}

export const page: Page = { path: "timeline", title: "Timeline", icon: Orbit, order: 70, View };

function View({ rest: [source, id] }: { rest: string[] }) {
  if (source === "file") return <Followed about="/timeline/file/about" path="/timeline/file" />;
  if (source === "session")
    return <Followed key={id} about={`/sessions/${id}`} path={`/timeline/session/${id}`} />;
  return <Choice />;
}

/** A stream cannot say why it was refused, so `about` is asked first. */
function Followed({ about, path }: { about: string; path: string }) {
  const found = useApi<unknown>(about);
  const [player, setPlayer] = useState<Player>();
  useEffect(() => {
    let current: Player | undefined;
    return follow<{ first: boolean; lines: Line[] }>(path, ({ first, lines }) => {
      const before = current;
      if (first || !current) current = new Player();
      current.append(lines);
      // After a dropped connection all lines come again, and the person keeps their place.
      if (before && before !== current) current.takeOver(before);
      setPlayer(current);
    });
  }, [path]);
  return (
    <When loaded={{ ...found, data: player }}>
      {(loaded) => <Playback player={loaded} onBack={() => go("timeline")} />}
    </When>
  );
}

function Choice() {
  const sessions = useApi<Session[]>("/sessions?limit=100", 3);
  const [picked, setPicked] = useState<Player>();
  const open = async () => {
    const [file] = await pick({});
    if (!file) return;
    if (file.size > LARGEST_UPLOAD)
      throw new Error(`${file.name} is large. Open it with: memagen timeline view FILE`);
    const player = new Player();
    player.append(await post<Line[]>("/timeline/read", await upload(file)));
    setPicked(player);
  };
  if (picked) return <Playback player={picked} onBack={() => setPicked(undefined)} />;
  return (
    <Sheet
      title="Timeline"
      about="Watch memory grow as a session runs, or play back what it thought, called and learned."
      actions={
        <Button icon={FolderOpen} onClick={open}>
          Open a recording
        </Button>
      }
    >
      <When loaded={sessions}>
        {(found) =>
          found.length ? (
            <div class="card">
              {found.map(({ id, title, updated, running }) => (
                <Item
                  key={id}
                  title={<a href={`#/timeline/session/${id}`}>{title || id}</a>}
                  about={relative(updated)}
                  actions={running && <Badge tone="good">live</Badge>}
                />
              ))}
            </div>
          ) : (
            <Empty icon={Orbit} title="No sessions yet">
              Each chat gets a timeline. Or open a file that <code>memagen run --record FILE</code> wrote.
            </Empty>
          )
        }
      </When>
    </Sheet>
  );
}
