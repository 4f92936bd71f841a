// oidc-provider on loopback, for one client. A POST to /control says who exists and what is to go wrong.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";

const require = createRequire(process.argv[2] + "/");
const { default: Provider } = require("oidc-provider");
const { SignJWT, decodeJwt, importJWK } = require("jose");

const newKey = () => ({ ...generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" }), kid: randomUUID() });
const cookies = { keys: [randomUUID()] };
let [key, retired, provider] = [newKey(), newKey(), null];
let state = {};

function configure(issuer) {
  provider = new Provider(issuer, {
    clients: [{ client_id: "wellkept", client_secret: state.secret, redirect_uris: state.redirects }],
    jwks: { keys: [key] },
    cookies,
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...state.people[sub] }) }),
    renderError: (context, error) => (context.body = error),
    async loadExistingGrant({ oidc }) {
      const grant = new provider.Grant({ clientId: "wellkept", accountId: oidc.session.accountId });
      grant.addOIDCScope("openid email profile");
      await grant.save();
      return grant;
    },
  });
  provider.use(async (context, next) => {
    await next();
    if (!(context.body?.id_token && state.claims)) return;
    const signer = state.retired_key ? retired : key;
    const token = new SignJWT({ ...decodeJwt(context.body.id_token), ...state.claims });
    context.body.id_token = await token.setProtectedHeader({ alg: "RS256", kid: signer.kid }).sign(await importJWK(signer, "RS256"));
  });
}

const server = createServer(async (request, response) => {
  if (request.url === "/control") {
    state = await json(request);
    if (state.rotate) [key, retired] = [newKey(), key];
    configure(`http://${request.headers.host}`);
    response.end();
  } else if (!request.url.startsWith("/interaction/")) {
    provider.callback()(request, response);
  } else if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    response.end('<link rel="icon" href="data:,"><form method="post"><input name="subject"><button>Enter</button></form>');
  } else {
    const accountId = new URLSearchParams(await text(request)).get("subject");
    await provider.interactionFinished(request, response, accountId ? { login: { accountId } } : { error: "access_denied" });
  }
});
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify(server.address().port)));
