import { type ReactNode, useState } from "react";
import { useAction, useReading } from "../api.ts";
import { Field } from "../parts/controls.tsx";
import { Card } from "../parts/page.tsx";

export function DomainButtons({ domain, sameAs }: { domain: string; sameAs?: string }): ReactNode {
  const decide = useAction("POST /domains", { done: ({ message }) => message });
  const button = (label: string, isCompany: boolean): ReactNode => (
    <button
      type="button"
      disabled={decide.isPending || domain.trim() === ""}
      onClick={() => decide.mutate({ domain, isCompany, sameAs: sameAs || undefined })}
    >
      {label}
    </button>
  );
  if (sameAs) return button("Share that folder", true);
  return (
    <>
      {button("One company", true)}
      {button("Not one company", false)}
    </>
  );
}

export function DomainForm(): ReactNode {
  const decisions = useReading("GET /domains", {}).data ?? [];
  const [domain, setDomain] = useState("");
  const [sameAs, setSameAs] = useState("");
  return (
    <Card
      title="Decide a domain"
      note="People at one company's domain share its folder. A change is carried out at once."
    >
      <div className="card-body">
        <div className="fields">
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
          <Field label="Same company as (optional)">
            {(control) => (
              <input {...control} value={sameAs} onChange={(event) => setSameAs(event.target.value)} />
            )}
          </Field>
        </div>
        <div className="row">
          <DomainButtons domain={domain} sameAs={sameAs.trim()} />
        </div>
        {decisions.map((each) => (
          <div key={each.domain} className="quiet">
            <b>{each.domain}</b>:{" "}
            {each.sameAs ? `same as ${each.sameAs}` : each.isCompany ? "one company" : "Teams only"}
            {!each.isCarriedOut && ". Not fully carried out: make the same decision again."}
          </div>
        ))}
      </div>
    </Card>
  );
}
