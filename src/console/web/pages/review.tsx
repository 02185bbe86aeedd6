import { ExternalLink, Inbox } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ReviewItem } from "../../../operator/review.ts";
import { type Input, useAction, useAttention, useReading } from "../api.ts";
import { Choice, Confirm, Field, Refresh, useParameter } from "../parts/controls.tsx";
import { Card, Page } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Badge } from "../parts/status.tsx";
import { Time } from "../parts/time.tsx";
import { inWords } from "../wording.ts";

type CaseAction = Input<"POST /reviews/:id/:action">["action"];

const DONE: Readonly<Record<CaseAction, string>> = {
  retry: "The next run will handle it again, with every check.",
  approve: "Approved. The next run will handle it again.",
  vouch: "Sender confirmed. The next run will handle it again.",
  handled: "Marked as handled. You can reopen it under Closed.",
  reopen: "Reopened. The next run will handle it again.",
};

export function Review(): ReactNode {
  const [show, setShow] = useParameter("show");
  // Each reading asks Microsoft about every message, so the list is read again only when its length changes.
  const attention = useAttention();
  const list = useReading(
    "GET /reviews",
    { closed: String(show === "closed") },
    { revision: attention.data?.reviews, isSmooth: true, isEnabled: attention.isFetched },
  );
  return (
    <Page
      title="Inbox review"
      lead="Mail that the inbox agent left for a person, oldest first. Senders and subjects are read live."
      actions={
        <>
          <Choice
            name="Show"
            value={show}
            onChange={setShow}
            options={[
              [undefined, "Needs a person"],
              ["closed", "Closed"],
            ]}
          />
          <Refresh of={list} />
        </>
      }
    >
      <Card>
        <Loaded from={list}>
          {(items) =>
            items.length === 0 ? (
              <Empty title={show ? "Nothing has been closed" : "No mail needs a person"} icon={Inbox}>
                {show
                  ? "Mail that the agent or an operator closes can be reopened from here."
                  : "Mail that the agent may not act on will appear here, with the reason."}
              </Empty>
            ) : (
              <ul className="items">
                {items.map((item) => (
                  <Item key={item.id} {...item} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <div className="columns">
        <DomainForm />
        <InvitationForm />
      </div>
    </Page>
  );
}

function Item({
  id,
  state,
  since,
  reason,
  explanation,
  domains,
  from,
  subject,
  link,
}: ReviewItem): ReactNode {
  const action = useAction("POST /reviews/:id/:action", { done: (_output, input) => DONE[input.action] });
  const act = (name: CaseAction) => (): void => action.mutate({ id, action: name });
  const button = (name: CaseAction, label: string): ReactNode => (
    <button type="button" disabled={action.isPending} onClick={act(name)}>
      {label}
    </button>
  );
  return (
    <li>
      <div className="item-text">
        <div className="strong">
          {subject === undefined ? "This message has been deleted" : subject || "(No subject)"}
        </div>
        <div className="quiet">
          {from && `${from} · `}
          <Time of={since} />
          {link?.startsWith("https://") && (
            <>
              {" · "}
              <a href={link} target="_blank" rel="noreferrer">
                Open in Outlook <ExternalLink />
              </a>
            </>
          )}
        </div>
        <p>
          <Badge tone={state === "closed" ? "plain" : "warn"}>{inWords(reason)}</Badge> {explanation}
        </p>
        {domains.map((domain) => (
          <div key={domain} className="row">
            <span>
              Is <b>{domain}</b> one company's domain?
            </span>
            <DomainButtons domain={domain} />
          </div>
        ))}
      </div>
      <div className="row">
        {reason === "sender_not_authenticated" && (
          <Confirm label="Vouch for sender" question="Vouch for this sender?" onConfirm={act("vouch")}>
            You confirm that this one message really comes from {from}. Check with them by another route
            first. They still need authority for what they ask.
          </Confirm>
        )}
        {(reason === "too_many_additions" || reason === "reply_limit") && (
          <Confirm
            label="Approve"
            question="Lift the daily limit for this message?"
            onConfirm={act("approve")}
          >
            Read the message first. Every other check still applies to it.
          </Confirm>
        )}
        {state === "closed" ? (
          button("reopen", "Reopen")
        ) : (
          <>
            {button("retry", "Retry")}
            {button("handled", "Mark handled")}
          </>
        )}
      </div>
    </li>
  );
}

function DomainButtons({ domain }: { domain: string }): ReactNode {
  const decide = useAction("POST /domains", {
    done: (decided, { isCompany }) =>
      `${decided.domain} ${isCompany ? "counts" : "does not count"} as one company's. The next run acts on it.`,
  });
  const isDisabled = decide.isPending || domain.trim() === "";
  return (
    <>
      <button type="button" disabled={isDisabled} onClick={() => decide.mutate({ domain, isCompany: true })}>
        One company
      </button>
      <button type="button" disabled={isDisabled} onClick={() => decide.mutate({ domain, isCompany: false })}>
        Not one company
      </button>
    </>
  );
}

function DomainForm(): ReactNode {
  const [domain, setDomain] = useState("");
  return (
    <Card title="Decide a domain" note="People at one company's domain share that company's folder.">
      <div className="card-body">
        <Field label="Domain">
          {(control) => (
            <input
              {...control}
              value={domain}
              placeholder="fabrikam.example"
              onChange={(event) => setDomain(event.target.value)}
            />
          )}
        </Field>
        <div className="row">
          <DomainButtons domain={domain} />
        </div>
      </div>
    </Card>
  );
}

function InvitationForm(): ReactNode {
  const groups = useReading("GET /groups", {}).data ?? [];
  const [chosen, setChosen] = useState<string>();
  const [address, setAddress] = useState("");
  const groupId = chosen ?? groups[0]?.id ?? "";
  const resend = useAction("POST /invitations", {
    done: (_output, sent) => `The invitation was sent to ${sent.address}.`,
  });
  return (
    <Card title="Resend an invitation" note="For someone who is already on the Team. It grants nothing new.">
      <form
        className="card-body"
        onSubmit={(event) => {
          event.preventDefault();
          resend.mutate({ groupId, address }, { onSuccess: () => setAddress("") });
        }}
      >
        <div className="fields">
          <Field label="Working group">
            {(control) => (
              <select {...control} value={groupId} onChange={(event) => setChosen(event.target.value)}>
                {groups.map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
              </select>
            )}
          </Field>
          <Field label="Address">
            {(control) => (
              <input
                {...control}
                type="email"
                required
                value={address}
                placeholder="name@fabrikam.example"
                onChange={(event) => setAddress(event.target.value)}
              />
            )}
          </Field>
        </div>
        <div className="row">
          <button type="submit" disabled={resend.isPending}>
            Resend
          </button>
        </div>
      </form>
    </Card>
  );
}
