/** Starts the page. */
import "./style/theme.css";
import "./style/base.css";
import "./style/parts.css";
import { render } from "preact";
import { takeSignIn } from "./api";
import { App } from "./shell/App";
import { applyTheme, savedTheme } from "./shell/theme";

takeSignIn();
applyTheme(savedTheme());
render(<App />, document.body);
