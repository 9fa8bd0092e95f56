// oidc-provider with one client and a one-field sign-in form. Usage: node FILE PORT REDIRECT_URI...
// PUT /test sets {accounts: {subject: claims}, idToken: claims to overwrite in each ID token}.
import { createPrivateKey, createSign, generateKeyPairSync } from "node:crypto";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, ...redirectUris] = process.argv.slice(2);
// The key goes through PEM: Node 20 can deadlock while it exports a key object that it just generated.
const privateKeyEncoding = { type: "pkcs8", format: "pem" };
const privateKey = createPrivateKey(generateKeyPairSync("rsa", { modulusLength: 2048, privateKeyEncoding }).privateKey);
let state = { accounts: {}, idToken: null };

const provider = new Provider(`http://localhost:${port}`, {
  clients: [
    {
      client_id: "copilot",
      client_secret: "only-for-tests",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: redirectUris,
    },
  ],
  claims: {
    email: ["email", "email_verified"],
    profile: ["preferred_username", "given_name", "family_name"],
    groups: ["groups", "hasgroups", "realm_access"],
  },
  cookies: { keys: ["only-for-tests"] },
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  expiresWithSession: () => false,
  rotateRefreshToken: true,
  findAccount: (_, sub) => state.accounts[sub] && { accountId: sub, claims: () => ({ sub, ...state.accounts[sub] }) },
});

async function signIn({ req, res }) {
  const accountId = new URLSearchParams(await text(req)).get("subject");
  const { params } = await provider.interactionDetails(req, res);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionResult(req, res, { login: { accountId }, consent: { grantId: await grant.save() } });
}

function resigned(token, changes) {
  const [header, payload] = token.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  return `${signed}.${createSign("RSA-SHA256").update(signed).sign(privateKey, "base64url")}`;
}

provider.use(async (context, next) => {
  if (context.path === "/test") {
    state = await json(context.req);
    context.status = 204;
  } else if (!context.path.startsWith("/interaction/")) {
    await next();
    if (state.idToken && context.body?.id_token) context.body.id_token = resigned(context.body.id_token, state.idToken);
  } else if (context.method === "POST") {
    context.redirect(await signIn(context));
  } else {
    context.body = '<form method="post"><label>Subject <input name="subject"></label><button>Continue</button></form>';
  }
});
provider.listen(port, "127.0.0.1", () => console.log("listening"));
