import { useState } from "preact/hooks";
import type { Change } from "../../api/comparing";
import type { Concern } from "../../api/reading";
import { directionOf, formatChange, type Scale } from "../../model/comparison";
import { sentence } from "../../model/format";
import { bannerConcerns } from "../../model/remedy";
import { useRoute } from "../../state/route";
import { Icon } from "../common/Icon";

/** An arrow and a weight of type say what the colour says. */
export function ChangeMark({ change, scale }: { change: Change; scale: Scale }) {
  const direction = directionOf(change);
  return (
    <span class={`change ${direction}`} title={scale.words[direction]}>
      {formatChange(change)}
      {direction !== "noise" && <Icon name={direction === "slower" ? "up" : "down"} />}
    </span>
  );
}

/** What could mislead: the first in a line, and all of it on request. */
export function Cautions({ concerns }: { concerns: Concern[] }) {
  const [isOpen, setOpen] = useState(false);
  const serious = bannerConcerns(concerns, useRoute().grouping.includes("waker"));
  if (!serious.length) return null;
  return (
    <div class={isOpen ? "concern warning cautions" : "concern warning banner"} role="note">
      <Icon name="warning" />
      {isOpen ? (
        <div>
          {serious.flatMap(({ lines }) =>
            lines.map((line, index) => (
              <p key={`${lines[0]} ${index}`} class={index ? "muted" : undefined}>
                {sentence(line)}
              </p>
            )),
          )}
        </div>
      ) : (
        <p>{sentence(serious[0]?.lines[0] ?? "")}</p>
      )}
      <button type="button" class="quiet" onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Less" : serious.length > 1 ? `and ${serious.length - 1} more` : "More"}
      </button>
    </div>
  );
}
