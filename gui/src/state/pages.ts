import { DEFAULT_ROUTE } from "../model/route";
import { navigate } from "./route";

/** "run" gives way to the result when that is ready; "output" is the same page, and stays. */
export function showPage(page: "" | "configure" | "run" | "output"): void {
  navigate({ ...DEFAULT_ROUTE, page });
}
