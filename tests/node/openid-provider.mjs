// An OpenID Connect provider on loopback: node openid-provider.mjs ISSUER CLIENTS_AS_JSON
// Whoever signs in as NAME has the address NAME@example.org, which is verified unless NAME begins with "unverified".
import Provider from "oidc-provider";

const [issuer, clients] = process.argv.slice(2);
const provider = new Provider(issuer, {
  clients: JSON.parse(clients),
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({ sub: name, email: `${name}@example.org`, email_verified: !name.startsWith("unverified") }),
  }),
});
// Its pages import a web font, which a browser under test must not fetch.
provider.use(async (context, next) => {
  await next();
  context.set("Content-Security-Policy", "style-src 'unsafe-inline'");
});
provider.listen(Number(new URL(issuer).port), "127.0.0.1");
