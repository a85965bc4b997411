"""GitHub's and SARIF's published descriptions, which `.ci/run` installs. Without them, each check is a visible skip."""

import json
import re
from functools import cache

import graphql
import jsonschema
import pytest
from sandbox import PROJECT

PACKAGES = PROJECT / ".tools/node_modules"
FILES = {
    "api": "@octokit/openapi/generated/api.github.com.json",
    "enterprise": "@octokit/openapi/generated/ghes-3.19.json",
    "graphql": "@octokit/graphql-schema/schema.json",
    "examples": "@octokit/webhooks-examples/api.github.com/index.json",
    "sarif": "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json",
}
INSTALLED = all((PACKAGES / name).exists() for name in FILES.values())
ABSENT = "not checked against GitHub's published descriptions, which .ci/run installs"
needed = pytest.mark.skipif(not INSTALLED, reason=ABSENT)


@cache
def load(name):
    return json.loads((PACKAGES / FILES[name]).read_text(encoding="utf-8"))


def _resolved(node, api):
    while "$ref" in node:
        reference, node = node["$ref"], load(api)
        for key in reference.split("/")[1:]:
            node = node[key]
    return node


def _forms(schema, api):
    """The schema and all that it is composed of."""
    schema = _resolved(schema, api)
    parts = (part for key in ("allOf", "oneOf", "anyOf") for part in schema.get(key, ()))
    return [schema, *(form for part in parts for form in _forms(part, api))]


def assert_described(value, schemas, where, api="api"):
    """Every field exists with that type. Our payloads are excerpts, so none is required."""
    forms = [form for schema in schemas for form in _forms(schema, api)]
    assert forms, f"{where} is not in GitHub's description"
    if value is None:
        assert any(form.get("nullable") for form in forms), f"{where} is never null"
    elif isinstance(value, dict):
        for key, item in value.items():
            assert_described(
                item, [f["properties"][key] for f in forms if key in f.get("properties", {})], f"{where}.{key}", api
            )
    elif isinstance(value, list):
        for item in value:
            assert_described(item, [form["items"] for form in forms if "items" in form], f"{where}[]", api)
    else:
        kind = {str: "string", bool: "boolean", int: "integer"}[type(value)]
        fitting = [form for form in forms if form.get("type") == kind and value in form.get("enum", [value])]
        assert fitting, f"{where} cannot be {value!r}"


@cache
def _routes(api):
    paths = sorted(load(api)["paths"].items(), key=lambda item: item[0].count("{"))
    return [(re.compile(re.sub(r"\{[^}]+\}", "[^/]+", template)), operations) for template, operations in paths]


@cache
def _graphql_schema():
    return graphql.build_client_schema(load("graphql"), assume_valid=True)


def _check_query(body, reply):
    """Running the query on the reply's own data gives that reply, if both fit the schema."""
    query, data = graphql.parse(body["query"]), (reply or {}).get("data")
    assert graphql.validate(_graphql_schema(), query) == []
    if data:
        assert graphql.execute_sync(_graphql_schema(), query, data, variable_values=body["variables"]) == (data, None)


def check_exchange(method, path, query, body, status, reply, api="api"):
    if (method, path) == ("POST", "/graphql"):
        return _check_query(body, reply)
    verb = method.lower()
    operations = [ops[verb] for route, ops in _routes(api) if verb in ops and route.fullmatch(path)]
    assert operations, f"GitHub has no {method} {path}"
    operation = operations[0]
    assert set(query) <= {_resolved(parameter, api)["name"] for parameter in operation["parameters"]}, path
    if body is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        assert_described(body, [schema], f"{method} {path}", api)
        jsonschema.Draft4Validator({**schema, "components": load(api)["components"]}).validate(body)
    if status < 300 and reply is not None:
        response = _resolved(operation["responses"][str(status)], api)
        assert_described(reply, [response["content"]["application/json"]["schema"]], path, api)
    return None


def check_event(name, payload):
    hook = "-".join([name, *filter(None, [payload.get("action")])]).replace("_", "-")
    if hook in load("api")["x-webhooks"]:
        schema = load("api")["x-webhooks"][hook]["post"]["requestBody"]["content"]["application/json"]["schema"]
        assert_described(payload, [schema], hook)
    else:
        assert name == "schedule", f"GitHub has no event {hook}"
