import type { Project } from "../api/running";

/** No shell reads a field, so the page does this for it. */
export function expandHome(path: string, { home }: Pick<Project, "home">): string {
  return path.replace(/^~(?=\/|$)/, () => home);
}

/** One spelling for each place, without looking at the disk. */
export function absolutePath(path: string, project: Pick<Project, "home" | "directory">): string {
  const expanded = expandHome(path, project);
  const parts: string[] = [];
  for (const part of `${expanded.startsWith("/") ? "" : project.directory}/${expanded}`.split(
    "/",
  )) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** Relative if it is in the project, so that it survives a move of the whole. */
export function shortPath(path: string, { directory }: Pick<Project, "directory">): string {
  if (path === directory) return ".";
  return path.startsWith(`${directory}/`) ? `./${path.slice(directory.length + 1)}` : path;
}

/** With its last slash, or empty. */
export function directoryPart(path: string): string {
  return path.slice(0, path.replace(/\/+$/, "").lastIndexOf("/") + 1);
}
