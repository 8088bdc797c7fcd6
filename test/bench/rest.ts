import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';

/** The REST interface as a script would use it, with none of the product's own client. */
export async function createRestCaller(desk) {
  const { url, token } = await desk.lane('script').client.endpoint();
  const options = {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    agent: new Agent({ keepAlive: true }),
  };
  return async (operation, input) => {
    const [response] = await once(
      request(new URL(`/api/${operation}`, url), options).end(JSON.stringify(input)),
      'response',
    );
    const body = await text(response);
    if (response.statusCode !== 200) throw new Error(body);
    return JSON.parse(body);
  };
}
