#!/usr/bin/env node
// Replays a scenario of `bpmnq log replicate` in bpmn-engine, which must be installed in the current folder.
//
//   node replay.mjs SCENARIO.json [MODEL.bpmn]
//
// Tasks and outside events are mocks, which answer in the recorded order. Conditions, and scripts in
// JavaScript, are run, so use it only on a model that you trust. It exits with 0 if the case takes the
// recorded path, with 1 if not, and with 2 if it cannot be replayed.

import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { setImmediate as settled } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { runInNewContext } from "node:vm";

/**
 * @typedef {Record<string, unknown>} Variables
 * @typedef {{ element: string, expects: Variables, answers: Variables, fault?: string, repeats?: boolean }} Step
 * @typedef {{ format: number, model: string, case: string, variables: Variables, steps: Step[],
 *   mocked: string[], observed: string[], path: string[], waiting: string[] }} Scenario
 * @typedef {{ activity: any, finish: (fault?: string) => void }} Waiting
 */

const TASKS = ["Task", "ServiceTask", "SendTask", "ReceiveTask", "UserTask", "ManualTask", "ScriptTask", "BusinessRuleTask", "CallActivity"];
const TRIGGERS = ["Message", "Timer", "Conditional", "Signal"].map((kind) => `${kind}EventDefinition`);
/** @type {Record<string, string>} */
const OPERATORS = { and: "&&", or: "||", not: "!", eq: "==", ne: "!=", lt: "<", gt: ">", le: "<=", ge: ">=", div: "/", mod: "%", "=": "==" };

/** The case went another way than it was recorded. */
class Deviation extends Error {}

/** @type {(value: unknown) => any} */
const copy = (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value)));

/** @type {(code: string, variables: Variables) => unknown} */
function run(code, variables) {
  const execution = {
    getVariable: (/** @type {string} */ name) => variables[name],
    setVariable: (/** @type {string} */ name, /** @type {unknown} */ value) => (variables[name] = copy(value)),
  };
  /** @type {unknown} */
  let passed;
  const next = (/** @type {unknown} */ _error, /** @type {unknown} */ result) => void (passed = result);
  return runInNewContext(code, { ...variables, execution, environment: { variables }, next }, { timeout: 5000 }) ?? passed;
}

/**
 * JUEL's `${…}` and FEEL's `=…`, as far as they are comparisons, arithmetic and Boolean operators.
 * @type {(text: unknown, variables: Variables) => unknown}
 */
function evaluate(text, variables) {
  const found = typeof text === "string" && /^\s*(?:[$#]\{(.*)\}|=(.*))\s*$/s.exec(text);
  if (!found) return text;
  const tokens = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[<>!=]=+|=|[\w.$]+/g;
  const code = (found[1] ?? found[2]).replace(tokens, (token) => (Object.hasOwn(OPERATORS, token) ? OPERATORS[token] : token));
  try {
    if (found[2] && /\bin\b|\[/.test(found[2].replace(/"(?:[^"\\]|\\.)*"/g, ""))) throw new Error("lists and ranges of FEEL are not supported");
    return run(code, variables);
  } catch (error) {
    throw new Error(`cannot evaluate ${text}: ${/** @type {Error} */ (error).message}`, { cause: error });
  }
}

/** @type {(elements: any, scenario: Scenario, waiting: Set<Waiting>) => object} */
function mocks(elements, scenario, waiting) {
  class Mock {
    constructor(/** @type {any} */ activity) {
      this.activity = activity;
    }

    execute(/** @type {any} */ { content }) {
      const { broker } = this.activity;
      const consumerTag = `_api-${content.executionId}`;
      const leave = (/** @type {string} */ how, more = {}) => {
        waiting.delete(own);
        broker.cancel(consumerTag);
        broker.publish("execution", `execute.${how}`, { ...content, ...more }, { mandatory: how === "error" });
      };
      /** @type {Waiting} */
      const own = {
        activity: this.activity,
        finish: (code) => (code ? leave("error", { error: new elements.ActivityError(code, { content }, { code }) }) : leave("completed")),
      };
      waiting.add(own);
      const onMessage = (/** @type {string} */ _key, /** @type {any} */ message) => message.properties.type === "discard" && leave("discard");
      broker.subscribeTmp("api", `activity.#.${content.executionId}`, onMessage, { noAck: true, consumerTag });
    }
  }
  function task(/** @type {object} */ definition, /** @type {object} */ context) {
    return new elements.Activity(Mock, definition, context);
  }
  const trigger = (/** @type {string} */ name) =>
    function (/** @type {any} */ activity, /** @type {unknown[]} */ ...more) {
      return scenario.mocked.includes(activity.id) ? new Mock(activity) : new elements[name](activity, ...more);
    };
  return Object.fromEntries([...TASKS.map((name) => [name, task]), ...TRIGGERS.map((name) => [name, trigger(name)])]);
}

/** @type {(step: Step, { activity }: Waiting, variables: Variables) => void} */
function play(step, { activity }, variables) {
  for (const [name, value] of Object.entries(step.expects)) {
    if (!isDeepStrictEqual(copy(variables[name]), value)) {
      throw new Deviation(`${step.element} gets ${name} = ${JSON.stringify(variables[name])}, and got ${JSON.stringify(value)}`);
    }
  }
  const { script, scriptFormat } = activity.behaviour;
  if (!script || !/^(javascript|js|ecmascript)$/i.test(scriptFormat) || step.fault) return void Object.assign(variables, step.answers);
  const result = run(script, variables);
  const target = Object.entries(activity.behaviour.$attrs ?? {}).find(([name]) => name.endsWith(":resultVariable"));
  if (target) variables[target[1]] = copy(result);
}

/** @type {(scenario: Scenario, source: string) => Promise<void>} */
async function replay(scenario, source) {
  const require = createRequire(resolve("package.json"));
  const elements = createRequire(require.resolve("bpmn-engine"))("bpmn-elements");
  const variables = copy(scenario.variables);
  /** @type {Set<Waiting>} */
  const waiting = new Set();
  /** @type {string[]} */
  const path = [];
  /** @type {Error | undefined} */
  let failure;
  const condition = (/** @type {any} */ { behaviour }) => ({
    execute: (/** @type {unknown} */ _scope, /** @type {Function} */ next) => next(null, run(behaviour.conditionExpression.body, variables)),
  });
  const engine = new (require("bpmn-engine").Engine)({
    source,
    elements: mocks(elements, scenario, waiting),
    expressions: { resolveExpression: (/** @type {unknown} */ text) => evaluate(text, variables), isExpression: () => false, hasExpression: () => false },
    scripts: { register() {}, getScript: (/** @type {string} */ language, /** @type {any} */ owner) => (/^(javascript|js)$/i.test(language) ? condition(owner) : undefined) },
  });
  engine.on("error", (/** @type {Error} */ error) => (failure ??= error));
  const listener = new EventEmitter().on("activity.end", ({ id }) => scenario.observed.includes(id) && path.push(id));
  await engine.execute({ listener });

  const tasks = () => [...waiting].filter(({ activity }) => /Task$|CallActivity$/.test(activity.type)).map(({ activity }) => activity.id);
  const where = () => (tasks().length > 0 ? `it is at ${tasks().join(", ")}` : "it has ended");
  for (const [at, step] of scenario.steps.entries()) {
    await settled();
    const own = [...waiting].find(({ activity }) => activity.id === step.element);
    if (failure) throw failure.message.includes("cannot evaluate") ? failure : new Deviation(`the engine stops before step ${at + 1}: ${failure.message}`);
    if (!own) throw new Deviation(`step ${at + 1} is ${step.element}, but ${where()}`);
    play(step, own, variables);
    if (step.repeats) path.push(step.element);
    else own.finish(step.fault);
  }
  await settled();
  if (failure?.message.includes("cannot evaluate")) throw failure;
  const same = (/** @type {string[][]} */ ...lists) => isDeepStrictEqual([...lists[0]].sort(), [...lists[1]].sort());
  if (!same([...new Set(tasks())], [...new Set(scenario.waiting)])) throw new Deviation(`the recording is over, and ${where()}`);
  if (!same(path, scenario.path)) throw new Deviation(`its path is ${path.join(" → ")}, and was ${scenario.path.join(" → ")}`);
  console.log(`case ${scenario.case} takes the recorded path: ${path.join(" → ")}`);
}

try {
  const [file, model] = process.argv.slice(2);
  if (!file) throw new Error("usage: node replay.mjs SCENARIO.json [MODEL.bpmn]");
  /** @type {Scenario} */
  const scenario = JSON.parse(readFileSync(file, "utf8"));
  if (scenario.format !== 1) throw new Error(`${file} is no scenario of format 1`);
  await replay(scenario, readFileSync(model ?? resolve(dirname(file), scenario.model), "utf8"));
} catch (error) {
  console.error(`${error instanceof Deviation ? "the case deviates" : "error"}: ${/** @type {Error} */ (error).message}`);
  process.exitCode = error instanceof Deviation ? 1 : 2;
}
