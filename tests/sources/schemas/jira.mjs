// Prints the routes of Jira Cloud that Wakeful uses, with JSON Schemas of their input and output.
//
// Atlassian publishes its OpenAPI description only on its website. These come from jira.js, an
// independent client that is generated from it. Its functions are called with a stand-in for the
// client, which records the request and sends nothing.
import { pathToFileURL } from "node:url";

const load = (path) => import(pathToFileURL(`${process.argv[2]}/${path}`));
const { z } = await load("zod/index.js");
const operations = {
  issueSearch: ["searchAndReconsileIssuesUsingJql"],
  issues: ["bulkFetchIssues", "getIssue", "getTransitions", "doTransition"],
  issueComments: ["getComments", "addComment"],
  myself: ["getCurrentUser"],
};
const toJson = (schema) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

// It is no string, because a comment that is one would be sent to an older API.
const blank = { toString: () => "{}" };
const routes = [];
for (const [group, names] of Object.entries(operations)) {
  const api = await load(`jira.js/dist/cloud/api/${group}.js`);
  for (const name of names) {
    const [input] = Object.values(await load(`jira.js/dist/cloud/parameters/${name}.js`));
    const placeholders = Object.fromEntries(Object.keys(input.shape).map((key) => [key, blank]));
    const request = await api[name]({ sendRequest: (config) => config }, placeholders);
    const only = (part) => {
      const keys = Object.keys(part ?? {});
      return toJson(z.strictObject(Object.fromEntries(keys.map((key) => [key, input.shape[key]]))));
    };
    routes.push({
      method: request.method,
      path: request.url,
      query: only(request.searchParams),
      body: only(request.body),
      response: request.schema ? toJson(request.schema) : {},
    });
  }
}
console.log(JSON.stringify(routes));
