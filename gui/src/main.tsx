import { render } from "preact";
import { adoptToken } from "./api/client";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/summary.css";
import "./styles/viewpoints.css";
import "./styles/grid.css";
import "./styles/charts.css";
import "./styles/timeline.css";
import "./styles/listing.css";
import { App } from "./views/App";

adoptToken();
// A new address for an open tab changes only the fragment, and so does not load the page again.
addEventListener("hashchange", () => adoptToken() && location.reload());
render(<App />, document.body);
