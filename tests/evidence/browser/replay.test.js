// Cases are recorded in bpmn-engine with services of their own, exported as each engine would, replicated and replayed.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const test = require("node:test");
const { Engine } = require("bpmn-engine");
const { bpmnq, root, scratch } = require("./support");

const model = path.join(root, "docs/examples/incident/order.bpmn");
const source = fs.readFileSync(model, "utf8");
const folder = scratch();
const [runner, scenario] = ["replay.mjs", "scenario.json"].map((name) => path.join(folder, name));

let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;

async function record() {
  const variables = { card: `DE${1000 + random(9000)}`, amount: random(100) };
  const run = { instances: [], changes: Object.entries(variables).map(([name, value]) => ({ name, value, time: 0 })), path: [] };
  let now = 0;
  const latest = (id) => run.instances.findLast((instance) => instance.id === id);
  const pending = [];
  const serve = ({ content: { id } }, next) =>
    pending.push(() => {
      const fault = id === "charge" && [undefined, undefined, "DECLINED", "BUSY"][random(4)];
      const answers = { check: { inStock: random(5) > 0 }, ship: { parcel: { weight: random(9) } }, invoice: { amount: random(100) } };
      if (fault) {
        Object.assign(latest(id), { fault, end: ++now });
        return next(Object.assign(new Error(fault), { code: fault }));
      }
      for (const [name, value] of Object.entries(answers[id] ?? {})) {
        variables[name] = value;
        run.changes.push({ name, value, time: ++now, owner: latest(id).key });
      }
      next();
    });
  const engine = new Engine({
    source,
    extensions: {
      serve(activity) {
        activity.behaviour.Service = function () {
          return { execute: serve };
        };
      },
    },
    expressions: { resolveExpression: (text) => ({ "${inStock}": variables.inStock, "${amount > 50}": variables.amount > 50 })[text] ?? text },
  });
  const begin = ({ id, type }) => run.instances.push({ id, type: type.slice(5), key: run.instances.length + 1, start: ++now });
  const isBoundary = ({ id }) => source.includes(`<boundaryEvent id="${id}"`);
  const listener = new EventEmitter().on("activity.start", (it) => isBoundary(it) || begin(it));
  listener.on("activity.end", (activity) => {
    if (isBoundary(activity)) begin(activity);
    latest(activity.id).end = ++now;
    if (!/Gateway|Start/.test(activity.type)) run.path.push(activity.id);
  });
  await engine.execute({ listener });
  while ((await new Promise(setImmediate), pending.length > 0)) pending.splice(random(pending.length), 1)[0]();
  assert.match(run.path.at(-1), /done|rejected/);
  return run;
}

const date = (time) => new Date(Date.UTC(2027, 0, 4) + time).toISOString();
const activity = (processInstanceId, { id, type, key, start, end }) => ({
  id: `${processInstanceId}:${key}`, processInstanceId, activityId: id, activityType: type, startTime: date(start), endTime: date(end),
});
const EXPORTS = {
  camunda: (id, { instances, changes }) => [
    ...instances.map((it) => ({ ...activity(id, it), canceled: Boolean(it.fault) })),
    ...changes.map((it) => ({ processInstanceId: id, variableName: it.name, value: it.value, time: date(it.time), activityInstanceId: `${id}:${it.owner}` })),
  ],
  flowable: (id, { instances, changes }) => [
    ...instances.map((it) => activity(id, it)),
    ...changes.map(({ name, value, time }) => ({ processInstanceId: id, detailType: "variableUpdate", variable: { name, value }, time: date(time) })),
  ],
  zeebe(id, { instances, changes }) {
    const record = (position, valueType, intent, key, value) => ({
      position, key, recordType: "EVENT", valueType, intent, value: { processInstanceKey: Number(id), ...value },
    });
    const element = (it, time, intent) => record(10 * time + 9, "PROCESS_INSTANCE", intent, it.key, { elementId: it.id });
    return [
      ...instances.flatMap((it) => [element(it, it.start, "ELEMENT_ACTIVATED"), element(it, it.end, it.fault ? "ELEMENT_TERMINATED" : "ELEMENT_COMPLETED")]),
      ...instances.filter((it) => it.fault).map((it) => record(10 * it.end, "JOB", "ERROR_THROWN", 0, { elementInstanceKey: it.key, errorCode: it.fault })),
      ...changes.map((it, at) => record(10 * it.time + at, "VARIABLE", "UPDATED", 0, { name: it.name, value: JSON.stringify(it.value), scopeKey: Number(id) })),
    ];
  },
};

const replay = (...more) => spawnSync("node", [runner, scenario, ...more], { cwd: __dirname, encoding: "utf8" });

test("each of 100 recorded runs is replayed on its recorded path", async () => {
  const runs = [];
  while (runs.length < 100) runs.push(await record());
  assert.ok(runs.filter((run) => run.instances.some((it) => it.fault)).length > 20);
  const logs = Object.entries(EXPORTS).map(([name, write]) => {
    fs.writeFileSync(path.join(folder, `${name}.json`), JSON.stringify(runs.flatMap((run, at) => write(String(1000 + at), run))));
    return path.join(folder, `${name}.json`);
  });
  const replicate = (log, at) =>
    assert.equal(bpmnq("log", "replicate", log, "--model", model, "--case", `${1000 + at}`, "--anonymize", "card", "-o", scenario, "--runner", runner), 0);
  for (const [at, run] of runs.entries()) {
    replicate(logs[at % 3], at);
    const { status, stdout, stderr } = replay();
    assert.equal(status, 0, `${logs[at % 3]}: ${stderr}`);
    assert.equal(stdout, `case ${1000 + at} takes the recorded path: ${run.path.join(" → ")}\n`);
  }

  replicate(logs[0], runs.findIndex((run) => run.path.includes("reward")));
  fs.writeFileSync(path.join(folder, "changed.bpmn"), source.replace("&gt; 50", "&gt; 500"));
  const { status, stderr } = replay(path.join(folder, "changed.bpmn"));
  assert.deepEqual([status, /is reward, but it has ended/.test(stderr)], [1, true], stderr);

  fs.writeFileSync(path.join(folder, "changed.bpmn"), source.replace("&gt; 50", "&gt; 50 and 9 div 2 == 4.5 and 9 mod 2 == 1"));
  const computed = replay(path.join(folder, "changed.bpmn"));
  assert.equal(computed.status, 0, computed.stderr);
});
