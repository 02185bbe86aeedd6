import { afterEach, describe, expect, test } from "vitest";
import { NO_LAG, sharedTenant, writesIn } from "./tenant.ts";

type Tenant = ReturnType<typeof sharedTenant>;

/** Everything that adding people takes, as the tool does it. */
async function add(
  { group }: Tenant,
  { guests, teams, folders }: ReturnType<Tenant["call"]>,
  addresses: string[],
) {
  const [accounts, folder] = await Promise.all([
    Promise.all(
      addresses.map(async (address) => {
        const account = (await guests.find(address))[0] ?? (await guests.invite({ address }));
        if (account === "refused") throw new Error(`${address} was refused`);
        return account;
      }),
    ),
    folders.ensure(group, addresses[0]!.split("@")[1]!),
  ]);
  const admissions = await Promise.all([teams.add(group, accounts), folders.admit(folder, accounts)]);
  return admissions.flatMap(({ waiting }) => waiting);
}

describe.each(["user", "service"] as const)("as a %s, while Microsoft lags", (identity) => {
  const tenant = sharedTenant();

  test("ten new people reach the Team and their folder, and a repeat writes nothing", async () => {
    const people = ["o'neil", ...Array.from({ length: 9 }, (_, n) => `p${n}`)].map(
      (name) => `${name}@northwind.example`,
    );
    const first = tenant.call({ identity });
    expect(await add(tenant, first, people)).toEqual([]);
    expect(await tenant.team()).toEqual(expect.arrayContaining(people));
    const folder = await tenant.folder("northwind.example");
    expect([folder.uniquePermissions, folder.members.toSorted()]).toEqual([true, people]);
    expect(first.session.written.length).toBeGreaterThan(people.length);
    expect(first.session.written.join()).not.toMatch(/@|northwind/);

    const again = tenant.call({ identity });
    expect(await add(tenant, again, people)).toEqual([]);
    expect(writesIn(await again.requests())).toEqual([]);
  });
});

describe("guests and rosters", () => {
  const tenant = sharedTenant({ lagMs: { ...NO_LAG, groupToTeam: 86_400_000 } });

  test("a member is found by address in any case, on the Team and in their own folder's group only", async () => {
    const { guests, teams, folders } = tenant.call();
    const [account] = await guests.find("Member@Fabrikam.example");
    expect(account).toMatchObject({ isGuest: true, isPending: false });
    const roster = await teams.members(tenant.group);
    expect(roster.find(({ userId }) => userId === account!.id)).toMatchObject({ isOwner: false });
    expect(roster.filter(({ isOwner }) => isOwner).map(({ address }) => address)).toContain(
      "inbox@contoso.example",
    );
    expect(await teams.link(tenant.group)).toMatch(/^https:/);

    const isIn = async (domain: string) =>
      folders.hasMember(await folders.ensure(tenant.group, domain), account!);
    expect([await isIn("fabrikam.example"), await isIn("other.example")]).toEqual([true, false]);
  });

  test("an address cannot change the search", async () => {
    expect(await tenant.call().guests.find("x' or mail ne 'y&#@a.example")).toEqual([]);
  });

  test("an address that Microsoft will not invite is refused", async () => {
    expect(await tenant.call().guests.invite({ address: "a+b@a.example" })).toBe("refused");
  });

  test("the service waits for Teams to follow the group, and does not add twice", async () => {
    const counts: number[] = [];
    while (counts.length < 2) {
      const call = tenant.call({ identity: "service", seconds: 6 });
      expect(await add(tenant, call, ["slow@fabrikam.example"])).toHaveLength(1);
      counts.push((await call.requests()).filter(({ url }) => url.endsWith("$ref")).length);
    }
    expect(counts).toEqual([1, 0]);
    expect(await tenant.team()).not.toContain("slow@fabrikam.example");
  });
});

describe("when a write fails", () => {
  const tenant = sharedTenant({ lagMs: NO_LAG, throttling: false });
  afterEach(() => tenant.clearFaults());
  const writes = [
    ["user", "invitations"],
    ["user", "members/add"],
    ["service", "members/$ref"],
    ["user", "web/sitegroups"],
    ["user", "addUsingPath"],
    ["user", "breakroleinheritance"],
    ["user", "moveToUsingPath"],
    ["user", "addroleassignment"],
    ["user", "removeroleassignment"],
    ["user", "ensureuser"],
    ["user", ")/users"],
  ] as const;
  let count = 0;

  async function expectAdded(address: string, domain: string) {
    expect(await tenant.team()).toContain(address);
    expect(await tenant.folder(domain)).toMatchObject({ uniquePermissions: true, members: [address] });
    const { folders, guests } = tenant.call();
    expect(await folders.inspect(tenant.group, domain)).toMatchObject({ state: "ready" });
    expect(await guests.find(address)).toHaveLength(1);
  }

  test.each(writes)("a lost answer is settled by reading back: %s, %s", async (identity, path) => {
    const domain = `c${count++}.example`;
    await tenant.fault({ method: "POST", path, effect: "applied-then-504" });
    const call = tenant.call({ identity });
    expect(await add(tenant, call, [`a@${domain}`])).toEqual([]);
    await expectAdded(`a@${domain}`, domain);

    const sent = writesIn(await call.requests());
    const lost = sent.find(({ status }) => status === 504);
    // These two grant nothing, and are asked again for the link or the login that their answer holds.
    const times = ["invitations", "ensureuser"].includes(path) ? 2 : 1;
    expect(sent.filter(({ url }) => url === lost.url)).toHaveLength(times);
  });

  test.each(writes)(
    "an outage is not called success, and the next call finishes: %s, %s",
    async (identity, path) => {
      const domain = `c${count++}.example`;
      await tenant.fault({ method: "POST", path, effect: "503", times: 99 });
      const call = tenant.call({ identity, seconds: 5.6 });
      const ending = await add(tenant, call, [`a@${domain}`]).then(
        (waiting) => (waiting.length > 0 ? "waiting" : "ok"),
        (toolError) => toolError.outcome,
      );
      expect(["waiting", "failed"]).toContain(ending);
      expect((await call.requests()).map(({ status }) => status)).toContain(503);
      expect((await tenant.folder(domain))?.uniquePermissions).not.toBe(false);

      await call.session.close();
      await tenant.clearFaults();
      expect(await add(tenant, tenant.call({ identity }), [`a@${domain}`])).toEqual([]);
      await expectAdded(`a@${domain}`, domain);
    },
  );

  test("one failure does not leave a new folder inheriting", async () => {
    await tenant.fault({ method: "POST", path: "breakroleinheritance", effect: "reset" });
    await tenant.call().folders.ensure(tenant.group, "once.example");
    expect(await tenant.folder("once.example")).toMatchObject({ uniquePermissions: true });
  });
});
