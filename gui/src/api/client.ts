// The only caller of fetch.

export type Query = Record<string, string | number | boolean | string[] | undefined>;

const TOKEN_KEY = "sonde.token";

/** Moves a token out of the address, so that no bookmark or screenshot has it. */
export function adoptToken(): boolean {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token");
  if (token === null) return false;
  localStorage.setItem(TOKEN_KEY, token);
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
  return true;
}

function queryText(query: Query): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const item of Array.isArray(value) ? value : [value]) {
      if (item !== undefined && item !== false && item !== "") parameters.append(name, `${item}`);
    }
  }
  return parameters.toString();
}

async function send(route: string, query: Query, init: RequestInit): Promise<Response> {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN_KEY) ?? ""}` };
  const response = await fetch(`/api/${route}?${queryText(query)}`, { ...init, headers }).catch(
    () => {
      throw new Error("Sonde does not answer. Is 'sonde gui' still running?");
    },
  );
  if (response.ok) return response;
  const { error } = (await response.json()) as { error: string };
  throw new Error(error);
}

export async function get<Reply>(
  route: string,
  query: Query,
  signal?: AbortSignal,
): Promise<Reply> {
  return (await send(route, query, { signal })).json();
}

export async function post<Reply>(route: string, body: object): Promise<Reply> {
  return (await send(route, {}, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function download(route: string, query: Query, fileName: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(route, query, {})).blob());
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}
