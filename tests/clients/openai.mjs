// The official OpenAI client. `node openai.mjs BASE_URL TOKEN REQUEST_JSON` streams one completion. It prints
// `{text}` for each piece as it arrives, and then `{model, finish}` or `{error}`.

import OpenAI from "openai";

const [baseURL, apiKey, request] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey });
try {
  const stream = await client.chat.completions.create({ ...JSON.parse(request), stream: true });
  let end = {};
  for await (const { model, choices } of stream) {
    if (choices[0]?.delta.content) console.log(JSON.stringify({ text: choices[0].delta.content }));
    if (choices[0]?.finish_reason) end = { model, finish: choices[0].finish_reason };
  }
  console.log(JSON.stringify(end));
} catch (error) {
  console.log(JSON.stringify({ error: error.message }));
}
