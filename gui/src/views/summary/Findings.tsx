import type { Finding } from "../../api/reading";
import { evidenceRoute } from "../../model/evidence";
import { routeFragment } from "../../model/route";
import { useReading } from "../../state/reading";
import { Icon } from "../common/Icon";

/** Names stand between backquotes. */
function Sentence({ text }: { text: string }) {
  return (
    <span>
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </span>
  );
}

export function Findings({ findings }: { findings: Finding[] }) {
  const { route, overview } = useReading();
  if (!findings.length) return null;
  return (
    <section class="wide">
      <h2>Findings</h2>
      <ol class="findings" aria-label="Findings">
        {findings.map(({ text, command, evidence }) => (
          <li key={text}>
            {evidence.report === "summary" ? (
              <p>
                <Sentence text={text} />
              </p>
            ) : (
              <a href={routeFragment(evidenceRoute(route, evidence, overview))} title={command}>
                <Sentence text={text} />
                <b>
                  Show <Icon name="chevron" />
                </b>
              </a>
            )}
          </li>
        ))}
      </ol>
    </section>
  );
}
