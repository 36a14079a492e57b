// Medplum's FHIR R4 server, in memory, on a loopback port that it prints. It validates what it is sent, and applies
// its limits on transactions unless a request has the header `x-transactions: off`.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import {
  getStatus,
  indexSearchParameterBundle,
  indexStructureDefinitionBundle,
  normalizeOperationOutcome,
  validateResource,
} from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

indexStructureDefinitionBundle(readJson("fhir/r4/profiles-types.json"));
indexStructureDefinitionBundle(readJson("fhir/r4/profiles-resources.json"));
indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));

const router = new FhirRouter();
const repository = new MemoryRepository();

async function answer(request) {
  const sent = await text(request);
  const body = sent ? JSON.parse(sent) : undefined;
  if (body) validateResource(body);
  const { method, url, headers } = request;
  const config = { transactions: headers["x-transactions"] !== "off" };
  return router.handleRequest({ method, url, pathname: "", query: {}, params: {}, headers, body, config }, repository);
}

const server = createServer(async (request, response) => {
  const [outcome, resource] = await answer(request).catch((error) => [normalizeOperationOutcome(error)]);
  response.writeHead(getStatus(outcome), { "content-type": "application/fhir+json" });
  response.end(JSON.stringify(resource ?? outcome));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
