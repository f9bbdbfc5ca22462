/** The dashboard: all widgets, or those of the workspace that is applied. */
import { LayoutDashboard, Trash2 } from "lucide-preact";
import { at, post, remove, useApi } from "../api";
import { Button, Confirm } from "../parts/controls";
import { Empty, Sheet, When } from "../parts/layout";
import type { Page } from "../shell/pages";
import { among, type Board, Widget, type WidgetData } from "./Widget";

export const page: Page = { path: "widgets", title: "Widgets", icon: LayoutDashboard, order: 30, View };

function View() {
  return (
    <Sheet title="Widgets" about="Tables, charts and buttons that the agent made for you.">
      <When loaded={useApi<Board>("/widgets", 4)}>{(board) => <Dashboard board={board} />}</When>
    </Sheet>
  );
}

function Dashboard({ board }: { board: Board }) {
  const applied = board.workspaces.find((each) => each.applied);
  const shown = applied ? among(board, applied.widget_ids) : board.widgets;
  const apply = (key?: number) => () => post("/workspaces/apply", { key });
  return (
    <>
      {board.workspaces.length > 0 && (
        <div class="row">
          <Button pressed={!applied} onClick={apply()}>
            All
          </Button>
          {board.workspaces.map((each) => (
            <Button key={each.id} pressed={each.applied} onClick={apply(each.id)}>
              {each.name}
            </Button>
          ))}
          {applied && (
            <Confirm
              icon={Trash2}
              verb="Remove"
              what={applied.name}
              onYes={() => remove(at`/workspaces/${applied.id}`)}
            >
              Its widgets stay, under All.
            </Confirm>
          )}
        </div>
      )}
      {!shown.length && (
        <Empty icon={LayoutDashboard} title="No widgets yet">
          Ask in a <a href="#/chat">chat</a>: “Show this month's expenses as a chart”, or “Make me a button
          that runs the tests”. They stay here.
        </Empty>
      )}
      <div class="dashboard stack">
        <Cards layout="figures" widgets={shown.filter((widget) => widget.kind === "metric")} />
        <Cards layout="panels" widgets={shown.filter((widget) => widget.kind !== "metric")} />
      </div>
    </>
  );
}

function Cards({ layout, widgets }: { layout: string; widgets: WidgetData[] }) {
  const removal = ({ id, name }: WidgetData) => (
    <Confirm icon={Trash2} verb="Remove" what={name} onYes={() => remove(at`/widgets/${id}`)}>
      It also leaves the chats and workspaces that show it.
    </Confirm>
  );
  if (!widgets.length) return null;
  return (
    <div class={layout}>
      {widgets.map((widget) => (
        <Widget key={widget.id} widget={widget} action={removal(widget)} />
      ))}
    </div>
  );
}
