import { type ComponentChildren, Fragment } from "preact";
import type { Comparable } from "../../api/comparing";
import { findingOf, formatChange, type Scale, SIDE_TITLES, SIDES } from "../../model/comparison";
import { navigate, openComparedFunction, useRoute } from "../../state/route";
import { ChangeMark } from "./figures";

const NAMED_FUNCTIONS = 3;

function Figure({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="figure">
      <dt>{title}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Threshold() {
  const { threshold } = useRoute();
  return (
    <label class="field" title="What counts as a regression, as with --fail-on-regression">
      Threshold
      <input
        key={threshold}
        class="threshold"
        type="number"
        min={0}
        step="any"
        required
        defaultValue={threshold}
        onChange={({ currentTarget: input }) =>
          input.reportValidity() && navigate({ threshold: input.value })
        }
      />
      %
    </label>
  );
}

export function VerdictBar({ comparison, scale }: { comparison: Comparable; scale: Scale }) {
  const route = useRoute();
  const { total, gate } = comparison;
  const { title, direction, text } = findingOf(comparison, Boolean(route.incomplete));
  const culprits = (gate?.regressed.length ? gate.regressed : gate?.contributors) ?? [];
  const joint = gate?.total_regressed ? (gate.regressed.length ? ", as did " : ", most in ") : ": ";
  const unnamed = culprits.length - NAMED_FUNCTIONS;
  const hasRepeats = SIDES.some((side) => route[side].length > 1);
  return (
    <section class="verdict" aria-label="Verdict">
      <dl class="figures">
        {SIDES.map((side) => (
          <Figure
            key={side}
            title={`${SIDE_TITLES[side]}${route[side].length > 1 ? `, mean of ${route[side].length}` : ""}`}
          >
            {scale.format(total[side])}
          </Figure>
        ))}
        <Figure title={`${scale.title}, noise ±${scale.format(total.noise)}`}>
          {scale.formatSigned(total.difference)}
          <ChangeMark change={total} scale={scale} />
        </Figure>
      </dl>
      <output class={direction}>
        <p>
          <strong>{title}.</strong> {text}
          {culprits.length ? joint : "."}
          {culprits.slice(0, NAMED_FUNCTIONS).map((culprit, index) => (
            <Fragment key={index}>
              {index > 0 && ", "}
              <span class="culprit">
                <button
                  type="button"
                  class="link"
                  title={culprit.function}
                  onClick={() => openComparedFunction(culprit.function, culprit)}
                >
                  {culprit.function}
                </button>{" "}
                {formatChange(culprit)}
              </span>
            </Fragment>
          ))}
          {unnamed > 0 && ` and ${unnamed} more`}
        </p>
        <p class="help">
          {total.includes_unsampled && "The totals include CPU time without samples. "}
          {!hasRepeats && "With one run a side, noise from run to run is not measured."}
        </p>
      </output>
      {gate && <Threshold />}
    </section>
  );
}
