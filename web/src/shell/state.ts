/** What the server says of itself, for any part of the page. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";

export interface State {
  may_change: boolean;
  has_password: boolean;
  model: string;
  workspace: string;
  stopped: string;
  waiting: number;
  always_listening: boolean;
}

export const StateContext = createContext<State>({} as State);
export const useServerState = () => useContext(StateContext);
