import type { TargetCheck } from "../../api/running";
import { missingTarget } from "../../model/configuration";
import { plural } from "../../model/format";
import { More, Problem, Segments, TextRow } from "../common/form";
import { Icon } from "../common/Icon";
import { type Inquiry, OptionFlag, OptionText, useEditing } from "./editing";

const TRANSPORTS = { local: "This machine", ssh: "SSH", android: "Android", exec: "Command" };

const ADDRESSES = {
  ssh: { label: "Host", placeholder: "[user@]host[:port], or a name from ~/.ssh/config" },
  android: { label: "Serial", placeholder: "The only device that adb sees" },
  exec: { label: "Command prefix", placeholder: "docker exec -i web" },
};

function Verdict({ check }: { check: Inquiry<TargetCheck> }) {
  const { form } = useEditing();
  const { reply, isBusy } = check;
  const facts = reply && [
    reply.arch,
    reply.cpu_count && plural(reply.cpu_count, "CPU"),
    reply.kernel,
  ];
  return (
    <div class="form-row">
      <span class="muted">Status</span>
      <div class={reply ? "controls good" : "controls"}>
        {reply && <Icon name="check" />}
        <output class="name spacer" title={facts?.join(", ")}>
          {reply && `${reply.hostname}: ${facts?.filter(Boolean).join(", ")}`}
          {!reply && (isBusy ? "Checking…" : check.error ? "The check failed" : "Not checked")}
        </output>
        <button type="button" disabled={Boolean(missingTarget(form))} onClick={check.ask}>
          Check
        </button>
      </div>
    </div>
  );
}

export function TargetSection(props: { check: Inquiry<TargetCheck>; suggested: string }) {
  const { form, change } = useEditing();
  const { transport, addresses, options } = form;
  return (
    <section>
      <header>
        <h2>Target</h2>
        <Segments
          label="Target"
          value={transport}
          options={TRANSPORTS}
          onChange={(value) => change({ transport: value })}
        />
      </header>
      {transport !== "local" && (
        <TextRow
          {...ADDRESSES[transport]}
          value={addresses[transport] ?? ""}
          onInput={(text) => change({ addresses: { ...addresses, [transport]: text } })}
          onEnter={props.check.ask}
        />
      )}
      <Verdict check={props.check} />
      <Problem text={props.check.error} />
      <OptionFlag
        name="sudo"
        label="Collect as root, through sudo"
        isSuggested={props.suggested === "sudo"}
      />
      {transport !== "local" && (
        <More
          label="Connection"
          isOpen={Boolean(options["ssh-command"] || options["target-install-dir"])}
        >
          {transport === "ssh" && (
            <OptionText name="ssh-command" label="SSH command" placeholder="ssh" />
          )}
          <OptionText
            name="target-install-dir"
            label="Collector's place"
            placeholder="The first directory that can run it"
          />
        </More>
      )}
    </section>
  );
}
