// Requests to the server, which holds the rules, the games and the statistics.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const NO_ANSWER = "The server does not answer. Run “scorpion play” again, then carry on here.";

/** GET `path`, or POST `body` to it. Resolves to the reply; rejects with a Refusal. */
export async function request(path, body, options = {}) {
  const post = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, { ...post, ...options }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply) return reply;
  const fallback = response ? `The server answered “${response.statusText}”.` : NO_ANSWER;
  throw new Refusal(reply?.error ?? fallback, response?.status);
}

/** The `deal` and `rules` that a link or a number names, and the saved `game` it leads to. */
export const readLink = (text) => request(`link?${new URLSearchParams({ text })}`);
